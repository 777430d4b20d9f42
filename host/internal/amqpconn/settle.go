package amqpconn

import (
	"bytes"
	"errors"
	"sync"

	"github.com/Azure/go-amqp"
)

// Outcome is our word on a received message, as AMQP encodes it.
type Outcome string

const (
	Accepted Outcome = "\x00\x53\x24\x45"
	Rejected Outcome = "\x00\x53\x25\x45"
	Released Outcome = "\x00\x53\x26\x45"
	// Failed is "modified" with delivery-failed set.
	Failed Outcome = "\x00\x53\x27\xc0\x02\x01\x41"
)

// Delivery is what settling a message takes.
type Delivery struct {
	id      uint32
	settled bool
}

// Received is a message and its delivery.
type Received struct {
	*amqp.Message
	Delivery Delivery
}

// Settle stages the outcome, which leaves by the next Flush or within about a
// millisecond. An error means that the broker will not hear of it.
func (r *Receiver) Settle(d Delivery, outcome Outcome) error {
	switch {
	case d.settled:
		return nil
	case r.conn.Err() != nil:
		return r.conn.Err()
	case r.peer.arriving.spoiled.Load() != nil:
		return *r.peer.arriving.spoiled.Load()
	case r.peer.detached.Load(), !r.conn.wire.outbox.dispose(d.id, outcome):
		return errors.New("its link has been closed")
	}
	r.conn.wire.out.flushSoon()
	return nil
}

// arrivals are the deliveries of the messages that are inside go-amqp, in order.
// It keeps their IDs to itself.
type arrivals struct {
	mu    sync.Mutex
	queue []arrival
}

type arrival struct {
	Delivery
	tag []byte
}

func (a *arrivals) add(d Delivery, tag []byte) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.queue = append(a.queue, arrival{d, bytes.Clone(tag)})
}

// claim returns the delivery of go-amqp's next message. The tag is compared so
// that a message which go-amqp dropped is never settled in another's place.
func (a *arrivals) claim(m *amqp.Message) (d Delivery, found bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for len(a.queue) > 0 && !found {
		d, found = a.queue[0].Delivery, bytes.Equal(a.queue[0].tag, m.DeliveryTag)
		a.queue = a.queue[1:]
	}
	return d, found
}
