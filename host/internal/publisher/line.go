package publisher

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"time"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/host/internal/amqpconn"
	"github.com/solconnect/solconnect/host/internal/amqpfields"
	"github.com/solconnect/solconnect/host/internal/clock"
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
	// latest is the document staged last, until all of it has reached the socket. The
	// broker's window can hold back part of it, since heldSince, but of no other.
	latest    *Document
	heldSince time.Time
	// waiting means that the pump has work that waits for the broker.
	waiting    bool
	progress   bool
	sentDirect bool
	windowFull bool
	links      links
	inbox      *inbox

	// Only the pump uses these.
	encoder amqpfields.Encoder
	fields  abi.AMQPMessage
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
	for crowded := false; l.conn.Err() == nil; {
		select {
		case successor = <-offers:
		default:
		}
		if crowded {
			runtime.Gosched() // lets the callers that were just answered join this write
		}
		l.reap()
		l.mu.Lock()
		crowded = l.jobs > 1
		leaving := successor != nil || l.stopped != nil
		unreported := func(d *Document) bool { return !d.reported }
		finished := leaving && !slices.ContainsFunc(l.flights, unreported) && !slices.ContainsFunc(l.unflushed, unreported)
		more := false
		if l.waiting = leaving; leaving {
			l.mu.Unlock()
		} else {
			more = l.advance()
		}

		written, released := l.flush()
		if finished {
			break
		} else if more || released || leaving && written {
			continue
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
		if d.delivery-first > last-first { // IDs wrap around
			return false
		}
		if l.progress = true; d.expired {
			l.expired--
		}
		switch d.link.distrusted = !v.Accepted; {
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
	if len(l.flights) > 0 && int32(last-l.flights[0].delivery) >= 0 {
		l.flights = slices.DeleteFunc(l.flights, settle)
	}
	if l.waiting {
		signal(l.work)
	}
}

// Flowed implements amqpconn.Observer.
func (l *line) Flowed() { signal(l.work) }

// end takes the line out of service, and reports whether it achieved anything.
func (l *line) end() (progress bool) {
	l.reap()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.line = nil
	// If the broker closed the connection over a message, it may be one of these.
	others := l.sentDirect || l.expired > 0
	docs := l.recall(func(d *Document) bool {
		d.alone = d.alone && !others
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
