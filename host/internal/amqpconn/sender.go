package amqpconn

import (
	"context"
	"fmt"

	"github.com/Azure/go-amqp"
)

// Sender is a sending link. go-amqp attaches and detaches it, and the outbox
// makes its transfers.
type Sender struct {
	link   *amqp.Sender
	conn   *Conn
	credit *credit
}

// NewSender attaches a sending link. Its name must be new on this connection.
func (c *Conn) NewSender(name, address string, mode *amqp.SenderSettleMode) (*Sender, error) {
	s := &Sender{conn: c}
	err := c.Ask("an attach", func(ctx context.Context) (err error) {
		s.link, err = c.session.NewSender(ctx, address, &amqp.SenderOptions{Name: name, SettlementMode: mode})
		return err
	})
	if err != nil {
		return nil, err
	}
	o := &c.wire.outbox
	o.mu.Lock()
	defer o.mu.Unlock()
	if s.credit = o.links[name]; s.credit == nil {
		s.credit = &credit{detached: true} // the broker has closed it already
	}
	return s, nil
}

// Ready reports whether the broker has room for a message. If not, the Observer
// is told when that may have changed, except by a Transmit that ends a backlog.
func (s *Sender) Ready() bool {
	o := &s.conn.wire.outbox
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.ready(s.credit)
}

// Refusal says why the broker will not take a message of this size, or is nil.
func (s *Sender) Refusal(size int) error {
	if limit := s.link.MaxMessageSize(); limit != 0 && uint64(size) > limit {
		return &Refusal{string(amqp.ErrCondMessageSizeExceeded), fmt.Sprintf("it is %d bytes encoded, and the broker takes at most %d", size, limit)}
	}
	return nil
}

// Stage copies the encoded message made of head and body, to leave by the next
// Flush, and returns its delivery ID. It never waits: false means not Ready.
func (s *Sender) Stage(head, body []byte, settled bool) (delivery uint32, ok bool) {
	return s.conn.wire.outbox.stage(s.credit, head, body, settled)
}

// AwaitAnswer waits until go-amqp has answered the broker's detach. It frees the
// link's handle before that, and a new link that took it would be refused.
func (s *Sender) AwaitAnswer() {
	if s.credit.answered == nil {
		return
	}
	_ = s.conn.Ask("a detach", func(context.Context) error {
		select {
		case <-s.credit.answered:
		case <-s.conn.Done():
		}
		return nil
	})
}

// Close detaches the link. If the broker does not answer, the connection ends.
func (s *Sender) Close() { _ = s.conn.Ask("a detach", s.link.Close) }

// Transmit is Flush, but also reports whether part of the latest message still
// waits for the broker's window.
func (c *Conn) Transmit() (backlogged bool, err error) {
	if backlogged, err = c.wire.out.write(nil); err != nil {
		return false, c.Err()
	}
	return backlogged, nil
}
