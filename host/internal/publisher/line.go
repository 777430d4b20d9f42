package publisher

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/Azure/go-amqp"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/host/internal/amqpconn"
	"github.com/solconnect/solconnect/host/internal/amqpfields"
	"github.com/solconnect/solconnect/host/internal/clock"
)

const (
	// flushEvery bounds how many sends a Direct document waits to be reported.
	flushEvery = 128
	// maxKeptBody is the largest copy of a body that is kept for the next one.
	maxKeptBody = 4 << 20
)

// line is the publisher's state on one connection.
type line struct {
	*Publisher
	conn *amqpconn.Conn

	// flights are the unsettled deliveries in the order sent: the window. Expired
	// counts those among them that are past their deadline.
	flights []*Document
	expired int
	// unflushed are the Direct documents that may not have reached the socket.
	unflushed []*Document
	// sending is the document that is inside go-amqp.
	sending      *Document
	sendingSince time.Time
	progress     bool
	sentDirect   bool
	windowFull   bool
	links        links
	inbox        *inbox

	// Only the pump uses these.
	encoder    amqpfields.Encoder
	body       []byte
	sinceFlush int
}

func (p *Publisher) open(conn *amqpconn.Conn) (*line, error) {
	l := &line{Publisher: p, conn: conn, links: links{byRoute: map[route]*link{}, byName: map[string]*link{}}}
	if p.requests != nil {
		if err := l.openInbox(); err != nil && conn.Err() == nil {
			return nil, err
		}
	}
	conn.Observe(l)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.line = l
	return l, nil
}

// carry sends until the connection ends, or the publisher does, or there is a
// successor, which it returns. For the last two it first waits for the broker's
// word on what is in flight, so that order holds and nothing is sent twice.
func (l *line) carry() (successor *amqpconn.Conn) {
	defer context.AfterFunc(l.life, l.limitClosing)()
	offers := l.conn.Successor()
	for l.conn.Err() == nil {
		select {
		case successor = <-offers:
		default:
		}
		l.reap()
		l.mu.Lock()
		leaving := successor != nil || l.stopped != nil
		finished := leaving && !slices.ContainsFunc(l.flights, func(d *Document) bool { return !d.reported })
		var j *job
		if !leaving {
			j = l.pick()
		}
		if j != nil && l.advance(j) {
			continue
		} else if j == nil {
			l.mu.Unlock()
		}

		if l.flush(); finished {
			break
		}
		select {
		case <-l.work:
		case <-l.conn.Done():
		case successor = <-offers:
		}
	}
	return successor
}

// limitClosing keeps a broker from holding up a publisher that is closing.
func (l *line) limitClosing() {
	timer := time.NewTimer(clock.Millis(l.connector.Settings.Channel.ReadTimeoutMs))
	defer timer.Stop()
	select {
	case <-l.conn.Done():
	case <-timer.C:
		l.conn.Abort(errors.New("the broker did not answer in time while the connection was closing"))
	}
}

// live counts the deliveries that may still be confirmed in time.
func (l *line) live() int { return len(l.flights) - l.expired }

// pick returns the job whose first document goes next, if one can.
func (l *line) pick() *job {
	// A suspect travels alone, so that a refusal can be pinned on it.
	if n := len(l.flights); n > 0 && l.flights[n-1].suspect && !l.flights[n-1].expired {
		return nil
	}
	full := len(l.flights) >= l.window
	for i := range l.jobs {
		at := (l.turn + i) % len(l.jobs)
		j := l.jobs[at]
		switch {
		case len(j.queue) == 0, j.plan.Strict && j.unreported > len(j.queue):
		case j.plan.Confirmed && full:
			if !l.windowFull {
				l.windowFull = true
				l.connector.Monitor.WindowWaits.Add(1)
			}
		case j.queue[0].suspect && l.live() > 0:
			l.turn = at
			return nil
		default:
			l.turn = at
			return j
		}
	}
	return nil
}

// advance sends the first document of j, or does what must come before that. It
// is called with the lock held, and releases it. False means that it must wait.
func (l *line) advance(j *job) bool {
	r := l.links.route(j.queue[0])
	k := l.links.byRoute[r]
	switch {
	case k == nil:
		return l.attach(r)
	case k.refusal != nil:
		delete(l.links.byRoute, r)
		l.judge(j.take(), abi.FateRefused, k.refusal)
		l.mu.Unlock()
	case k.closed:
		l.mu.Unlock()
	default:
		l.turn++
		l.send(j.take(), k)
	}
	return true
}

// send is called with the lock held, and releases it.
func (l *line) send(d *Document, k *link) {
	j, body := d.job, d.Body
	l.sending, l.sendingSince = d, l.connector.Clock.Now()
	if d.deadline.IsZero() {
		d.deadline = l.sendingSince.Add(l.ackTimeout)
	}
	l.alarm(d.deadline)
	l.links.touch(k)
	d.link, d.delivery, d.sent = k, l.conn.NextDelivery(), true
	if j.plan.Confirmed {
		if d.alone = l.live() == 0; !d.alone {
			l.flights[len(l.flights)-1].alone = false
		}
		l.flights, l.windowFull = append(l.flights, d), false
	} else {
		l.unflushed, l.sentDirect = append(l.unflushed, d), true
	}
	if j.mayLeave {
		l.body = append(l.body[:0], body...)
		body = l.body
	}
	if j.request != nil {
		d.Fields.ReplyTo = l.inbox.address
	}
	more := len(j.queue) > 0 || len(l.jobs) > 1
	l.conn.Hold(more && !j.plan.Strict && (!j.plan.Confirmed || len(l.flights) < l.window))
	l.mu.Unlock()

	m, err := l.encoder.Message(d.Fields, body)
	if err == nil {
		err = k.send(m)
	}
	if cap(l.body) > maxKeptBody {
		l.body = nil
	}

	l.mu.Lock()
	l.sending = nil
	if d.sent = l.conn.NextDelivery() != d.delivery; d.sent {
		k.carried = true
		l.expect(j.request)
	}
	if err != nil {
		l.misfire(d, err)
	}
	l.alarm(d.deadline)
	waiting := len(l.unflushed) > 0
	l.mu.Unlock()
	if l.sinceFlush++; waiting && l.sinceFlush >= flushEvery {
		l.flush()
	}
}

// misfire handles an error from go-amqp's send. If the link or the connection
// has ended, d is dealt with along with the others that were on it.
func (l *line) misfire(d *Document, err error) {
	if d.link.closed || l.conn.Err() != nil {
		return
	}
	_, linkGone := errors.AsType[*amqp.LinkError](err)
	_, sessionGone := errors.AsType[*amqp.SessionError](err)
	_, connGone := errors.AsType[*amqp.ConnError](err)
	if linkGone || sessionGone || connGone || d.sent {
		l.conn.Abort(err)
		return
	}
	l.recall(func(other *Document) bool { return other == d })
	if refusal := amqpconn.AsRefusal(err); refusal != nil {
		err = refusal
	}
	l.giveUp(d, fmt.Errorf("it cannot be sent to %s: %w", d.Fields.To, err))
}

// flush hands everything to the socket, which makes Direct documents written.
func (l *line) flush() {
	l.sinceFlush = 0
	if l.conn.Flush() != nil || len(l.unflushed) == 0 { // only the pump changes unflushed
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unflushed = slices.DeleteFunc(l.unflushed, func(d *Document) bool {
		if d.link.closed || !d.sent || l.conn.Err() != nil {
			return false
		}
		l.progress = true
		l.report(d, abi.OutcomeWritten, nil)
		return true
	})
}

// recall removes the documents in flight that match, and returns them in order.
func (l *line) recall(match func(*Document) bool) (docs []*Document) {
	remove := func(d *Document) bool {
		if !match(d) {
			return false
		}
		if docs = append(docs, d); d.expired {
			l.expired--
		}
		return true
	}
	l.flights = slices.DeleteFunc(l.flights, remove)
	l.unflushed = slices.DeleteFunc(l.unflushed, remove)
	return docs
}

// Settled implements amqpconn.Observer.
func (l *line) Settled(first, last uint32, v amqpconn.Verdict) {
	l.mu.Lock()
	defer l.mu.Unlock()
	settle := func(d *Document) bool {
		if d.delivery < first || d.delivery > last || !d.sent {
			return false
		}
		if l.progress = true; d.expired {
			l.expired--
		}
		if d == l.sending {
			l.sending = nil // the answer overtook go-amqp's return
		}
		switch {
		case v.Accepted:
			l.report(d, abi.OutcomeAccepted, nil)
		case v.Err != nil:
			l.judge(d, abi.FateRefused, v.Err)
		default:
			l.giveUp(d, errors.New("the broker settled it without saying how"))
		}
		return true
	}
	// Brokers mostly settle the oldest first.
	for len(l.flights) > 0 && settle(l.flights[0]) {
		l.flights[0], l.flights = nil, l.flights[1:]
	}
	if len(l.flights) > 0 && l.flights[0].delivery <= last {
		l.flights = slices.DeleteFunc(l.flights, settle)
	}
	// A lone Send that has its answer leaves the pump nothing to do.
	if len(l.jobs) != 1 || l.jobs[0].unreported > 0 || l.stopped != nil || l.conn.Successor() != nil {
		signal(l.work)
	}
}

// end takes the line out of service, and reports whether it achieved anything.
func (l *line) end() (progress bool) {
	l.reap()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.Publisher.line = nil
	docs := l.recall(func(d *Document) bool {
		// If the broker closed the connection over a message, it may be a Direct one.
		d.alone = d.alone && !l.sentDirect
		return true
	})
	l.requeue(docs, abi.FateConnectionLost, l.conn.Err())
	return l.progress
}

// close follows end. A broker's only way to refuse a Direct document is to close
// its link, and that may come as late as the answer to our own close.
func (l *line) close() {
	_ = l.conn.Close() // the monitor reports a close that was not confirmed
	l.reap()
}
