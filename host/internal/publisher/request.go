package publisher

import (
	"context"
	"errors"
	"fmt"

	"github.com/Azure/go-amqp"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/host/internal/amqpconn"
	"github.com/solconnect/solconnect/host/internal/amqpfields"
)

// ErrReplyQueueLost is a request that was sent, but can no longer be answered.
var ErrReplyQueueLost = errors.New("the temporary reply queue was lost with its connection, so no reply can arrive")

// inboxCredit is how many replies may be on their way at once.
const inboxCredit = 256

// Reply is a received message that the core has yet to map.
type Reply struct {
	Fields abi.AMQPMessage
	Body   []byte
}

// request is one message and the wait for its reply. It is the Batch of its job.
type request struct {
	docs    []Document
	outcome string
	sendErr error

	// A reply may quote either ID as its correlation ID.
	keys []string
	// inbox is where the reply is expected, once the request has left.
	inbox *inbox
	// ended is closed when reply or err is set.
	ended chan struct{}
	reply *Reply
	err   error
}

func (r *request) Next() (docs []Document) {
	docs, r.docs = r.docs, nil
	return docs
}

func (r *request) Report(_ int, outcome string, err error) { r.outcome, r.sendErr = outcome, err }

// inbox is the temporary queue of one connection.
type inbox struct {
	address string
	// expected counts the requests that wait here. quiet is signalled at none.
	expected int
	quiet    chan struct{}
	// lost is why the queue is gone.
	lost error
}

// Request sends d with a reply-to address, and waits for the reply. The outcome
// is that of sending d.
func (p *Publisher) Request(ctx context.Context, plan abi.SendPlan, d Document) (_ *Reply, outcome string, _ error) {
	r := &request{docs: []Document{d}, keys: []string{d.Fields.CorrelationID, d.MessageID}, ended: make(chan struct{})}
	if err := p.enlist(r); err != nil {
		return nil, abi.OutcomeNotSent, err
	}
	_ = p.serve(ctx, &job{batch: r, plan: plan, request: r}) // its one document has the cause
	failure := r.sendErr
	if r.outcome != abi.OutcomeRejected && r.outcome != abi.OutcomeNotSent {
		select {
		case <-r.ended:
		case <-ctx.Done():
			failure = context.Cause(ctx)
		case <-p.life.Done():
			failure = context.Cause(p.life)
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.conclude(r, nil, failure)
	return r.reply, r.outcome, r.err
}

func (p *Publisher) enlist(r *request) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, key := range r.keys {
		if p.requests[key] != nil {
			return fmt.Errorf("another request in flight has the ID %q, so their replies could not be told apart", key)
		}
	}
	for _, key := range r.keys {
		if key != "" {
			p.requests[key] = r
		}
	}
	return nil
}

// conclude ends the wait of r, unless it has ended.
func (p *Publisher) conclude(r *request, reply *Reply, err error) {
	if r.reply != nil || r.err != nil {
		return
	}
	r.reply, r.err = reply, err
	close(r.ended)
	for _, key := range r.keys {
		delete(p.requests, key)
	}
	if r.inbox != nil {
		if r.inbox.expected--; r.inbox.expected == 0 {
			signal(r.inbox.quiet)
		}
	}
}

// expect notes that r, if there is one, has left with this line's address.
func (l *line) expect(r *request) {
	if r == nil || r.reply != nil || r.err != nil {
		return
	}
	r.inbox = l.inbox
	if l.inbox.expected++; l.inbox.lost != nil {
		l.conclude(r, nil, l.inbox.lost)
	}
}

func (l *line) openInbox() error {
	// RabbitMQ refuses a dynamic source without the capability and the policy.
	receiver, err := l.conn.NewReceiver("", amqp.ReceiverOptions{
		DynamicAddress: true, SourceCapabilities: []string{"temporary-queue"}, SourceExpiryPolicy: amqp.ExpiryPolicyLinkDetach,
	})
	if err != nil {
		return fmt.Errorf("making a temporary reply queue, which the client profile must allow: %w", err)
	}
	l.inbox = &inbox{address: receiver.Address(), quiet: make(chan struct{}, 1)}
	receiver.Grant(inboxCredit)
	l.lingering.Go(func() {
		err := l.readReplies(receiver)
		l.conn.Abort(err)
		l.mu.Lock()
		defer l.mu.Unlock()
		l.inbox.lost = fmt.Errorf("%w: %w", ErrReplyQueueLost, err)
		for _, r := range l.requests {
			if r.inbox == l.inbox {
				l.conclude(r, nil, l.inbox.lost)
			}
		}
	})
	return nil
}

func (l *line) readReplies(receiver *amqpconn.Receiver) error {
	arrived, owed := make([]amqpconn.Received, 0, inboxCredit), 0
	for {
		messages, err := receiver.Next(arrived)
		if err != nil {
			return err
		}
		for _, m := range messages {
			reply := new(Reply)
			reply.Body = amqpfields.Read(m.Message, &reply.Fields)
			l.mu.Lock()
			if r := l.requests[reply.Fields.CorrelationID]; r != nil {
				l.conclude(r, reply, nil)
			} else {
				l.connector.Monitor.StrayReplies.Add(1)
			}
			l.mu.Unlock()
			_ = receiver.Settle(m.Delivery, amqpconn.Accepted) // Next reports a link that has ended
		}
		clear(messages)
		if owed += len(messages); owed >= inboxCredit/4 {
			receiver.Grant(owed)
			owed = 0
		}
	}
}

// retire closes a line that has a successor. It waits for the broker's reply, so
// that no later document overtakes a Direct one. If replies are still expected,
// the connection stays open for them instead, for as long as the broker allows.
func (l *line) retire() {
	expecting := func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		return l.inbox != nil && l.inbox.expected > 0 && l.conn.Err() == nil && l.life.Err() == nil
	}
	if !expecting() {
		l.close()
		return
	}
	l.lingering.Go(func() {
		for expecting() {
			select {
			case <-l.inbox.quiet:
			case <-l.conn.Done():
			case <-l.life.Done():
			}
		}
		l.close()
	})
}
