package amqpconn

import (
	"encoding/binary"
	"sync"
)

const (
	// transferOverhead is at least the size of a transfer frame without its payload.
	transferOverhead = 40
	// maxAnswers bounds the frames that a broker can ask for while it reads nothing.
	maxAnswers = 1 << 16
)

// outbox makes the session's transfers and dispositions, and keeps the counts that
// go with them. go-amqp would pass each one through three goroutines and a socket write,
// which is most of the cost of a message. It still opens and closes the session
// and its links, and the outbox follows that in the frames that go by.
//
// Frames are staged, and the gatherer writes them ahead of go-amqp's next frame.
type outbox struct {
	// mu is never held while waiting for the socket.
	mu       sync.Mutex
	channel  uint16
	maxFrame int64
	links    map[string]*credit
	// ended means that go-amqp has ended the session or the connection.
	ended bool

	// These are the session's counts of frames, by their names in AMQP.
	nextOutgoingID, outgoingWindow uint32
	nextIncomingID, incomingWindow uint32
	remoteIncomingWindow           int64
	nextDelivery                   uint32

	staged []byte
	// answers counts the staged frames that the broker asked for.
	answers int
	// held are the frames of one message that wait for the broker's window.
	held   []byte
	heldOn *credit
	// draining means that a link may have credit to give back.
	draining bool
}

// credit is our end of a sending link.
type credit struct {
	handle, deliveryCount uint32
	left                  int64
	// drain is the broker's wish to have back the credit that we have no use for.
	drain bool
	// answered is closed when detached is set, as go-amqp's detach goes by.
	detached bool
	answered chan struct{}
}

// ready reports whether a message can be staged on c.
func (o *outbox) ready(c *credit) bool {
	return c.left > 0 && o.remoteIncomingWindow > 0 && len(o.held) == 0 && !c.detached && !o.ended
}

// stage frames the message made of head and body, if there is credit for it.
func (o *outbox) stage(c *credit, head, body []byte, settled bool) (delivery uint32, ok bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.ready(c) {
		return 0, false
	}
	delivery = o.nextDelivery
	o.nextDelivery++
	c.deliveryCount++
	c.left--

	room := o.maxFrame - transferOverhead
	for first, more := true, true; more; first = false {
		fromHead := min(int64(len(head)), room)
		fromBody := min(int64(len(body)), room-fromHead)
		more = int(fromHead+fromBody) < len(head)+len(body)
		to := &o.held
		if o.heldOn = c; o.remoteIncomingWindow > 0 {
			to = &o.staged
			o.nextOutgoingID++
			o.remoteIncomingWindow--
		}
		f := beginFrame(*to, o.channel, codeTransfer)
		f.uint(c.handle)
		if first {
			f.uint(delivery)
			f.tag(delivery)
			f.uint(0) // the message format
		} else {
			f.raw(nil, nil, nil)
		}
		f.bool(settled)
		f.bool(more)
		*to = f.end(head[:fromHead], body[:fromBody])
		head, body = head[fromHead:], body[fromBody:]
	}
	return delivery, true
}

// dispose stages our outcome for a delivery that we received, unless it is too late.
func (o *outbox) dispose(id uint32, outcome Outcome) (ok bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.ended {
		return false
	}
	f := beginFrame(o.staged, o.channel, codeDisposition)
	f.bool(true) // from a receiver
	f.uint(id)
	f.raw(nil)
	f.bool(true) // settled
	f.raw(value(outcome))
	o.staged = f.end()
	return true
}

// take returns the staged frames, and stages later ones in spare. If frame, which
// is go-amqp's, is to follow them, it is noted and returned as it must be sent.
func (o *outbox) take(spare, frame []byte) (staged, sent []byte, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.held) > 0 && o.remoteIncomingWindow > 0 {
		size := binary.BigEndian.Uint32(o.held)
		o.staged, o.held = append(o.staged, o.held[:size]...), o.held[size:]
		o.nextOutgoingID++
		o.remoteIncomingWindow--
	}
	if len(o.held) == 0 {
		if o.held = nil; o.draining && !o.ended {
			o.drain()
		}
	}
	staged, o.staged, o.answers = o.staged, spare[:0], 0
	if len(frame) > frameHeaderBytes {
		frame, err = o.outgoing(frame)
	}
	return staged, frame, err
}

func (o *outbox) backlogged() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.held) > 0
}

// outgoing follows one of go-amqp's frames. The error is the fault of the broker's
// over which go-amqp is ending the session.
func (o *outbox) outgoing(frame []byte) ([]byte, error) {
	performative, _, _ := cut(frame[frameHeaderBytes:])
	var f fields
	switch code := f.read(performative); code {
	case codeBegin:
		o.channel = binary.BigEndian.Uint16(frame[6:])
		o.nextOutgoingID, o.incomingWindow, o.outgoingWindow = f[1].uint(), f[2].uint(), f[3].uint()
	case codeAttach:
		if !f[2].bool() {
			o.links[f[0].text()] = &credit{handle: f[1].uint(), deliveryCount: f[9].uint(), answered: make(chan struct{})}
		}
	case codeDetach:
		for name, c := range o.links {
			if c.handle == f[0].uint() {
				c.detached = true
				close(c.answered)
				delete(o.links, name)
			}
		}
		if o.heldOn != nil && o.heldOn.detached {
			o.held = nil
		}
	case codeFlow:
		// go-amqp has not counted our transfers.
		if f[2].uint() != o.nextOutgoingID {
			flow := beginFrame(nil, o.channel, codeFlow)
			flow.raw(f[:2]...)
			flow.uint(o.nextOutgoingID)
			flow.raw(f[3:]...)
			return flow.end(), nil
		}
	case codeEnd, codeClose:
		o.ended, o.held = true, nil
		if code == codeEnd && !f[0].null() {
			return frame, violation("%v", f[0].refusal())
		}
	}
	return frame, nil
}

// incoming follows one of the broker's frames. A flow frame may be for the link
// with that name. It may leave an answer staged.
func (o *outbox) incoming(code byte, f *fields, link string) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch code {
	case codeOpen:
		if o.maxFrame = int64(f[2].uint()); o.maxFrame == 0 {
			o.maxFrame = 1<<32 - 1
		}
	case codeBegin:
		o.nextIncomingID, o.remoteIncomingWindow = f[1].uint(), int64(f[2].uint())
	case codeTransfer:
		o.nextIncomingID++
	case codeFlow:
		o.nextIncomingID = f[2].uint()
		o.remoteIncomingWindow = remaining(f[0].uint(), f[1].uint(), o.nextOutgoingID)
		if c := o.links[link]; c != nil {
			c.left = remaining(f[5].uint(), f[6].uint(), c.deliveryCount)
			if c.drain = f[8].bool(); c.drain {
				o.draining = true
			}
			if echo := f[9].bool(); echo && !o.ended {
				o.echo(c)
			}
		}
	}
	return o.checkAnswers()
}

// settle checks the range of an outcome. One that the broker has not settled waits
// for us to, and that answer is staged.
func (o *outbox) settle(first, last uint32, settled bool) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	// IDs wrap around, so they are compared by their differences.
	if int32(last-first) < 0 || int32(o.nextDelivery-last) <= 0 {
		return violation("it settled the deliveries from %d to %d, when the next to be sent was %d", first, last, o.nextDelivery)
	}
	if !settled && !o.ended {
		answer := beginFrame(o.staged, o.channel, codeDisposition)
		answer.bool(false) // from a sender
		answer.uint(first)
		answer.uint(last)
		answer.bool(true)
		o.staged = answer.end()
		o.answers++
	}
	return o.checkAnswers()
}

func (o *outbox) checkAnswers() error {
	if o.answers > maxAnswers {
		return violation("it asked for %d answers without reading one", maxAnswers)
	}
	return nil
}

// remaining is what is left of an allowance that was granted at count from, now
// that we are at count. Counts wrap around.
func remaining(from, allowance, count uint32) int64 {
	return max(int64(allowance)-int64(int32(count-from)), 0)
}

// drain gives credit back where the broker asked for that. It waits for a write,
// so that messages which are ready go first.
func (o *outbox) drain() {
	o.draining = false
	for _, c := range o.links {
		if c.drain && c.left > 0 {
			c.deliveryCount, c.left = c.deliveryCount+uint32(c.left), 0
			o.echo(c)
		}
	}
}

// echo stages a flow frame with the state of the session and of c.
func (o *outbox) echo(c *credit) {
	answer := beginFrame(o.staged, o.channel, codeFlow)
	for _, n := range [...]uint32{
		o.nextIncomingID, o.incomingWindow, o.nextOutgoingID, o.outgoingWindow, c.handle, c.deliveryCount, uint32(min(c.left, 1<<32-1)),
	} {
		answer.uint(n)
	}
	answer.raw(nil) // how many messages are available
	answer.bool(c.drain)
	o.staged = answer.end()
	o.answers++
}
