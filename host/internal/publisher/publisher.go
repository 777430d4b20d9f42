// Package publisher sends documents over one AMQP connection, for any number of
// callers at once, and gives each document a true outcome.
//
// One goroutine, the pump, does all the sending. Callers only queue documents and
// wait, so they can leave at any time without harming the others.
package publisher

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/host/internal/amqpconn"
	"github.com/solconnect/solconnect/host/internal/clock"
	"github.com/solconnect/solconnect/host/internal/monitor"
)

var errClosed = errors.New("the publisher was closed")

// Publisher is a connection, or the effort to have one, and its waiting work.
type Publisher struct {
	connector  *amqpconn.Connector
	window     int
	ackTimeout time.Duration
	// life ends when no more documents may be sent.
	life    context.Context
	endLife context.CancelCauseFunc
	// work wakes the pump.
	work chan struct{}
	// lingering counts what the pump must outlast: reply readers, old connections.
	lingering sync.WaitGroup
	done      chan struct{}

	// mu guards what follows, and every job, Document, line and link. Nothing that
	// waits for the broker runs under it.
	mu sync.Mutex
	// jobs counts the Sends in progress.
	jobs int
	// lanes take turns, and turn is the one that is next.
	lanes lanes
	turn  int
	// line is nil between connections.
	line *line
	// stopped is why no more jobs are taken.
	stopped error
	// requests is nil unless this publisher has a reply queue.
	requests map[string]*request
	fates    map[abi.FateRequest]abi.Fate

	// One timer serves every deadline. It is set for alarmAt, unless that is zero.
	alarmAt   time.Time
	stopAlarm func() bool
}

// New returns a publisher that lasts until Close or the end of ctx. It does
// nothing until Run is called. With replies it can also make requests.
func New(ctx context.Context, connector *amqpconn.Connector, replies bool) *Publisher {
	p := &Publisher{
		connector: connector, window: connector.Settings.PubAckWindowSize, ackTimeout: clock.Millis(connector.Settings.AckTimeoutMs),
		work: make(chan struct{}, 1), done: make(chan struct{}), fates: map[abi.FateRequest]abi.Fate{},
	}
	if replies {
		p.requests = map[string]*request{}
	}
	p.life, p.endLife = context.WithCancelCause(ctx)
	return p
}

// Close asks the publisher to finish. Done says when it has.
func (p *Publisher) Close() { p.endLife(errClosed) }

// Done is closed when the connection is.
func (p *Publisher) Done() <-chan struct{} { return p.done }

// Run is the pump. It dials once there is something to send. If it gives up on
// the broker it calls failed, before any caller learns of that.
func (p *Publisher) Run(failed func()) {
	defer close(p.done)
	stopWatching := context.AfterFunc(p.life, func() { p.stop(context.Cause(p.life)) })
	err := p.pump()
	if stopWatching() {
		failed()
	}
	p.stop(err)
	p.endLife(err)
	p.lingering.Wait()

	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.alarmAt.IsZero() {
		p.stopAlarm()
	}
}

func (p *Publisher) pump() error {
	select {
	case <-p.work:
	case <-p.life.Done():
		return context.Cause(p.life)
	}
	conn, err := p.connector.Connect(p.life)
	for err == nil {
		var l *line
		if l, err = p.open(conn); err != nil {
			return errors.Join(err, conn.Close())
		}
		successor := l.carry()
		cause := conn.Err()
		progress := l.end()
		switch {
		case p.life.Err() != nil:
			l.close()
			if successor != nil {
				_ = successor.Close()
			}
			return context.Cause(p.life)
		case successor != nil:
			l.retire()
			conn = successor
			p.connector.Emit(monitor.Renewed, conn.Broker, nil)
		default:
			conn, err = p.connector.Reconnect(p.life, conn, cause, progress)
		}
	}
	return err
}

// stop refuses new jobs and ends the wait of every document not yet sent.
func (p *Publisher) stop(cause error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped == nil {
		p.stopped = cause
	}
	for j := range p.lanes.all() {
		p.halt(j, p.stopped)
	}
	signal(p.work)
}

// signal wakes whoever waits on c, now or next.
func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
