package amqpconn

import (
	"context"
	"errors"
	"fmt"

	"github.com/Azure/go-amqp"

	"github.com/solconnect/solconnect/abi"
)

// maxMessageBytes leaves room for the fields beside the largest body.
const maxMessageBytes = abi.MaxBodyBytes + 4<<20

// Receiver is a receiving link that gets only the credit it is granted. It is
// never closed by itself, because closing a link can delete a durable endpoint.
type Receiver struct {
	*amqp.Receiver
	conn *Conn
	// peer is nil if the broker detached the link at once, before it had credit.
	peer *peerLink
}

// NewReceiver attaches a receiving link. Only a durable endpoint's is given a name.
func (c *Conn) NewReceiver(address string, options amqp.ReceiverOptions) (*Receiver, error) {
	options.Credit, options.MaxMessageSize = -1, maxMessageBytes
	r := &Receiver{conn: c}
	err := c.Ask("an attach", func(ctx context.Context) (err error) {
		r.Receiver, err = c.session.NewReceiver(ctx, address, &options)
		return err
	})
	if refusal := AsRefusal(err); refusal != nil {
		return nil, refusal
	}
	if err != nil {
		return nil, err
	}
	if r.peer = c.wire.guard.named(r.LinkName()); r.peer != nil {
		r.peer.arriving.durable.Store(options.Name != "")
	}
	return r, nil
}

// Grant lets the broker send n more messages.
func (r *Receiver) Grant(n int) {
	r.conn.wire.guard.credit.Add(int64(n))
	_ = r.IssueCredit(uint32(n)) // it fails only with automatic credit or a drain
}

// Copies reports whether the broker confirmed that the link only browses.
func (r *Receiver) Copies() bool { return r.peer != nil && r.peer.copies }

// Next waits for a message, and appends it to batch with those that have
// arrived behind it, up to batch's capacity. An error ends the link.
func (r *Receiver) Next(batch []Received) ([]Received, error) {
	m, err := r.Receive(context.Background(), nil)
	if err != nil {
		return batch, r.explain(err)
	}
	for m != nil {
		d, found := r.peer.arriving.arrivals.claim(m)
		if !found {
			return batch, violation("it sent a message that cannot be matched with a delivery")
		}
		if batch = append(batch, Received{m, d}); len(batch) == cap(batch) {
			break
		}
		m = r.Prefetched()
	}
	return batch, nil
}

func (r *Receiver) explain(err error) error {
	closed, ok := errors.AsType[*amqp.LinkError](err)
	switch {
	case r.peer != nil && r.peer.arriving.spoiled.Load() != nil:
		return *r.peer.arriving.spoiled.Load()
	case !ok && r.conn.Err() != nil:
		return r.conn.Err()
	case !ok:
		return err
	case closed.RemoteErr != nil || closed.Error() == new(amqp.LinkError).Error():
		return Because("the broker closed the link", AsRefusal(closed.RemoteErr))
	}
	// go-amqp closed the link itself. Its reason is only text.
	return fmt.Errorf("%w (%w)", ErrUndecodable, err)
}
