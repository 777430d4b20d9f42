package publisher

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/host/internal/amqpconn"
	"github.com/solconnect/solconnect/host/internal/engine"
)

// ErrAckTimeout is a document that was not confirmed within ACK_TIMEOUT_MS.
var ErrAckTimeout = errors.New("the broker did not confirm it in time")

// maxFates bounds the remembered answers, since conditions come from the broker.
const maxFates = 256

// judge asks the core what becomes of d after event, and reports that if it is
// final. It returns true if d is to be sent again.
func (p *Publisher) judge(d *Document, event string, cause error) bool {
	if d.reported {
		return false
	}
	question := abi.FateRequest{
		Event: event, Condition: amqpconn.Condition(cause), Resend: d.job.plan.Resend,
		Sent: d.sent, Alone: d.alone, InDoubt: d.inDoubt, Suspect: d.suspect,
	}
	// The core is pure, and a failure asks the same of thousands of documents.
	fate, known := p.fates[question]
	if !known {
		if err := engine.Call(p.connector.Engine, abi.OpFate, new(question), &fate); err != nil {
			p.report(d, abi.OutcomeUnknown, errors.Join(cause, err))
			return false
		}
		if len(p.fates) < maxFates {
			p.fates[question] = fate
		}
	}
	if fate.Outcome == "" {
		d.inDoubt, d.suspect, d.sent, d.alone = fate.InDoubt, fate.Suspect, false, false
		return true
	}
	if event != abi.FateAbandoned {
		cause = fmt.Errorf("sending to %s: %w", d.Fields.To, cause)
	}
	p.report(d, fate.Outcome, cause)
	return false
}

// giveUp stops waiting for d.
func (p *Publisher) giveUp(d *Document, cause error) { p.judge(d, abi.FateAbandoned, cause) }

// requeue takes documents that were in flight, in the order they were sent, and
// puts those that get another attempt back at the front of their queues.
func (p *Publisher) requeue(docs []*Document, event string, cause error) {
	now := p.connector.Clock.Now()
	again := map[*job][]*Document{}
	for _, d := range docs {
		switch halted := cmp.Or(d.job.halted, p.stopped); {
		case !p.judge(d, event, cause):
		case halted != nil:
			p.giveUp(d, halted)
		case !now.Before(d.deadline):
			p.giveUp(d, p.timeout(cause))
		default:
			again[d.job] = append(again[d.job], d)
			p.alarm(d.deadline)
		}
	}
	for j, docs := range again {
		j.queue = append(docs, j.queue...)
		p.lanes.update(j)
		p.lanes.of(j).MoveToFront(j.place) // their deadlines are running
	}
}

func (p *Publisher) timeout(cause error) error {
	err := fmt.Errorf("%w (ACK_TIMEOUT_MS is %d)", ErrAckTimeout, p.ackTimeout.Milliseconds())
	if cause != nil {
		return fmt.Errorf("%w: %w", err, cause)
	}
	return err
}

// alarm makes sure that expire runs no later than at.
func (p *Publisher) alarm(at time.Time) {
	if !p.alarmAt.IsZero() {
		if !at.Before(p.alarmAt) {
			return
		}
		p.stopAlarm()
	}
	p.alarmAt = at
	p.stopAlarm = p.connector.Clock.AfterFunc(at.Sub(p.connector.Clock.Now()), p.expire)
}

// expire ends the waits that have run out, and sets the alarm for the others.
func (p *Publisher) expire() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.alarmAt.IsZero() {
		return
	}
	p.stopAlarm()
	p.alarmAt = time.Time{}
	now := p.connector.Clock.Now()
	due := func(at time.Time) bool {
		if now.Before(at) {
			p.alarm(at)
			return false
		}
		return true
	}

	l, cause := p.line, errors.New("the connection was lost, and not restored soon enough")
	if l != nil {
		l.expire(now, due)
		cause = l.conn.Err()
	}
	for j := range p.lanes.all() {
		var late []*Document
		j.queue = slices.DeleteFunc(j.queue, func(d *Document) bool {
			if d.deadline.IsZero() || !due(d.deadline) {
				return false
			}
			late = append(late, d)
			return true
		})
		p.lanes.update(j)
		for _, d := range late {
			p.giveUp(d, p.timeout(cause))
			signal(j.wake)
		}
	}
	signal(p.work)
}

// expire gives up on the flights that are due, and on a broker that has stalled.
func (l *line) expire(now time.Time, due func(time.Time) bool) {
	for _, d := range l.flights {
		if !d.expired && due(d.deadline) {
			d.expired = true
			l.expired++
			l.giveUp(d, l.timeout(nil))
		}
	}
	stuck := func(since time.Time) bool { return !since.IsZero() && due(since.Add(l.ackTimeout)) }
	starved := false
	for _, k := range l.links.byRoute {
		if !k.starving() || !stuck(k.starvedAt) {
			continue
		}
		starved = true
		// The Sends behind it get one more timeout between them, not one each.
		for j := range l.lanes.all() {
			if d := j.queue[0]; l.links.route(d) == k.route {
				l.attempt(d, now)
			}
		}
	}
	switch {
	case starved, stuck(l.heldSince):
		l.conn.Abort(fmt.Errorf("%w: it would not take a message for %v", amqpconn.ErrStalled, l.ackTimeout))
	case l.expired >= l.window:
		l.conn.Abort(fmt.Errorf("%w: a whole window went unconfirmed for %v", amqpconn.ErrStalled, l.ackTimeout))
	}
}
