package publisher

import (
	"fmt"
	"slices"
	"time"

	"github.com/solconnect/solconnect/abi"
)

// One socket write carries up to about this much. More would leave the broker
// idle while we fill the window, and hold the lock for longer.
const (
	writeDocuments = 128
	writeBytes     = 128 << 10
)

// advance stages the documents that can go next, or does what must come before
// that. It is called with the lock held, and releases it. False means that
// nothing more can be done for now.
func (l *line) advance() (more bool) {
	now := l.connector.Clock.Now()
	for staged, size := 0, 0; ; staged++ {
		if more = staged >= writeDocuments || size >= writeBytes; more {
			break
		}
		j, k := l.pick(now)
		if j == nil {
			break
		}
		if k == nil && staged == 0 {
			return l.attach(l.links.route(j.queue[0]))
		}
		if more = k == nil || k.closed; more {
			break
		}
		if k.refusal != nil {
			delete(l.links.byRoute, k.route)
			l.judge(l.take(j), abi.FateRefused, k.refusal)
			continue
		}
		size += l.stage(j, k, now)
	}
	l.mu.Unlock()
	return more
}

// live counts the deliveries that may still be confirmed in time.
func (l *line) live() int { return len(l.flights) - l.expired }

// pick returns the job whose first document goes next, if one can, and its link,
// if it has one.
func (l *line) pick(now time.Time) (*job, *link) {
	// A suspect travels alone, so that a refusal can be pinned on it.
	if n := len(l.flights); n > 0 && l.flights[n-1].suspect && !l.flights[n-1].expired {
		l.waiting = true
		return nil, nil
	}
	for range l.lanes {
		for e := l.lanes[l.turn].Front(); e != nil; e = e.Next() {
			j := e.Value.(*job)
			d := j.queue[0]
			if l.blocked(j) {
				l.waiting = true
				break
			}
			if d.suspect && l.live() > 0 {
				l.waiting = true
				return nil, nil
			}
			k := l.links.byRoute[l.links.route(d)]
			if k == nil || k.refusal != nil || k.closed || k.sender.Ready() {
				return j, k
			}
			// The others for this link only wait their turn, however long that takes.
			if l.waiting = true; !k.starving() {
				k.starved, k.starvedAt = d, now
				l.attempt(d, now)
				l.alarm(now.Add(l.ackTimeout))
			}
			if !l.links.addressed {
				break // the whole lane has this link
			}
		}
		l.turn ^= 1
	}
	return nil, nil
}

// blocked reports whether j's lane must wait for a settlement. A strict job has its
// publisher to itself.
func (l *line) blocked(j *job) bool {
	if j.plan.Strict && j.unreported > len(j.queue) {
		return true
	}
	full := j.plan.Confirmed && len(l.flights) >= l.window
	if full && !l.windowFull {
		l.windowFull = true
		l.connector.Monitor.WindowWaits.Add(1)
	}
	return full
}

// attempt starts d's deadline, unless it is running.
func (l *line) attempt(d *Document, now time.Time) {
	if d.deadline.IsZero() {
		d.deadline = now.Add(l.ackTimeout)
	}
	l.alarm(d.deadline)
}

// stage encodes the first document of j for the next flush, and returns its size.
// The body is copied under the lock, because its caller may leave at any time.
func (l *line) stage(j *job, k *link, now time.Time) (size int) {
	d := j.queue[0]
	l.fields = *d.Fields
	if l.fields.MessageID = d.MessageID; j.request != nil {
		l.fields.ReplyTo = l.inbox.address
	}
	head, err := l.encoder.Head(&l.fields, len(d.Body))
	if size = len(head) + len(d.Body); err == nil {
		err = k.sender.Refusal(size)
	}
	if err != nil {
		l.giveUp(l.take(j), fmt.Errorf("it cannot be sent to %s: %w", d.Fields.To, err))
		return 0
	}
	if d.delivery, d.sent = k.sender.Stage(head, d.Body, !j.plan.Confirmed); !d.sent {
		return 0 // the broker has just taken its credit back
	}

	l.take(j)
	d.link, k.starved, k.carried = k, nil, true
	l.attempt(d, now)
	l.links.touch(k)
	l.expect(j.request)
	if j.plan.Confirmed {
		// Even a flight that has expired or been refused may be what the broker closes the link over.
		d.alone = l.live() == 0 && !k.distrusted && !slices.ContainsFunc(l.flights, func(other *Document) bool { return other.link == k })
		if l.live() > 0 {
			l.flights[len(l.flights)-1].alone = false
		}
		l.flights, l.windowFull = append(l.flights, d), false
	} else {
		l.unflushed, l.sentDirect = append(l.unflushed, d), true
	}
	l.latest, l.heldSince = d, time.Time{}
	return size
}

// flush hands what is staged to the socket. It reports whether that made any Direct
// document written, and whether it released the last of one that was held back,
// and so whatever waits behind it.
func (l *line) flush() (written, released bool) {
	backlogged, err := l.conn.Transmit()
	if err != nil || l.latest == nil { // only the pump changes latest
		return false, false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if !backlogged {
		released = !l.heldSince.IsZero()
		l.latest, l.heldSince = nil, time.Time{}
	} else if l.heldSince.IsZero() {
		l.heldSince = l.connector.Clock.Now()
		l.alarm(l.heldSince.Add(l.ackTimeout))
	}
	l.unflushed = slices.DeleteFunc(l.unflushed, func(d *Document) bool {
		if d.link.closed || d == l.latest || l.conn.Err() != nil {
			return false
		}
		l.progress, written = true, true
		l.report(d, abi.OutcomeWritten, nil)
		return true
	})
	return written, released
}
