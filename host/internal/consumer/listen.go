package consumer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/solconnect/solconnect/host/internal/amqpconn"
	"github.com/solconnect/solconnect/host/internal/monitor"
)

// catchUp is how long a queue's listener goes on with the messages that it has
// been sent, before it gives them back and moves to a new connection.
const catchUp = time.Second

// Listen runs the handler, with handlerCtx, until ctx ends or Limit is reached.
// It then finishes the work in hand.
func (c *Consumer) Listen(ctx, handlerCtx context.Context) error {
	c.init()
	c.enter(Connecting)
	c.Connector.Failing = c.remember
	c.told = func() bool { return ctx.Err() != nil || handlerCtx.Err() != nil }
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		if errors.Is(ctx.Err(), context.Canceled) {
			return nil // a deadline stays an error, since it never got to listen
		}
		return err
	}

	running, stop := context.WithCancel(ctx)
	defer stop()
	var workers sync.WaitGroup
	for range c.Plan.Concurrency {
		workers.Go(func() { c.work(handlerCtx, stop) })
	}
	f, err := c.supervise(running, conn)

	c.enter(Stopping)
	c.mu.Lock()
	// What came from a temporary endpoint would be lost, so it is work in hand.
	c.stopping, c.paused = true, !c.temporary()
	if f != nil {
		f.leaving = true
	}
	c.ready.Broadcast()
	c.mu.Unlock()
	workers.Wait()
	c.mu.Lock()
	c.clearAlarm()
	c.mu.Unlock()
	if f != nil {
		if err := f.leave(); err != nil && !c.temporary() && c.Status.Snapshot().Acknowledged > 0 {
			return unconfirmed(err)
		}
	}
	return err
}

func (c *Consumer) enter(state string) { c.Status.update(func(s *Snapshot) { s.State = state }) }

// supervise keeps a feed going until ctx ends, and returns the one it has then.
func (c *Consumer) supervise(ctx context.Context, conn *amqpconn.Conn) (_ *feed, err error) {
	var f *feed
	// missedFrom is when a temporary endpoint was lost.
	var missedFrom time.Time
	broker := conn.Broker
	reportGap := func() {
		if !missedFrom.IsZero() {
			c.gap(broker, fmt.Errorf("the temporary topic endpoint was lost by %s; what it had yet to deliver, and what was published from then until %s, was missed",
				missedFrom.Format(time.RFC3339Nano), c.Connector.Clock.Now().Format(time.RFC3339Nano)))
			missedFrom = time.Time{}
		}
	}
	defer reportGap() // in case it is stopped before it is back
	for err == nil {
		if f == nil {
			if f, err = c.attach(conn); err != nil {
				if !c.Connector.Listener && conn.Err() == nil {
					_ = conn.Close() // nothing was received
					return nil, err
				}
				c.remember(err)
				c.enter(Reconnecting)
				conn, err = c.Connector.Reconnect(ctx, conn, err, false)
				continue
			}
		}
		c.Connector.Listener = true // from now on it never gives up
		f.start()
		c.enter(Listening)
		c.Connector.Emit(monitor.Listening, conn.Broker, nil)
		broker = conn.Broker
		reportGap()

		select {
		case <-ctx.Done():
			return f, nil
		case <-f.failed:
			if c.temporary() {
				missedFrom = c.Connector.Clock.Now()
			}
			c.down(f.err)
			conn, err = c.replace(ctx, f)
			f = nil
		case conn = <-conn.Successor():
			var next *feed
			if c.temporary() {
				next, missedFrom = c.overlap(ctx, f, conn)
			} else {
				c.windDown(ctx, f)
			}
			if ctx.Err() != nil {
				_ = conn.Close() // it has been given no credit
				return f, nil
			}
			_ = f.leave() // the monitor reports a close that was not confirmed
			f = next
			c.Connector.Emit(monitor.Renewed, conn.Broker, nil)
		}
	}
	if ctx.Err() != nil {
		return nil, nil
	}
	return nil, err
}

func (c *Consumer) down(cause error) {
	c.remember(cause)
	c.enter(Reconnecting)
	if errors.Is(cause, amqpconn.ErrUndecodable) && !c.temporary() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.careful = c.Plan.Credit
	}
}

// windDown waits until nothing from f is being handled, or f has failed. Only
// then may the next connection attach: that keeps the order, and an exclusive
// queue would give it nothing before.
func (c *Consumer) windDown(ctx context.Context, f *feed) {
	c.mu.Lock()
	f.leaving = true
	c.mu.Unlock()
	briefly, cancel := context.WithTimeout(ctx, catchUp)
	defer cancel()
	c.await(briefly, f, func() bool { return c.busy == 0 && len(c.queue) < c.batchSize() })
	c.await(ctx, f, func() bool {
		c.paused = true
		return c.busy == 0
	})
}

// overlap subscribes on conn while f still is, and waits until f has delivered
// all that was published before. If that fails it says since when messages may
// have been missed.
func (c *Consumer) overlap(ctx context.Context, f *feed, conn *amqpconn.Conn) (next *feed, missedFrom time.Time) {
	began, start := c.Connector.Clock.Now(), time.Now()
	next, err := c.attach(conn)
	if err != nil {
		// The old subscription serves for as long as the broker lets it.
		c.fail("could not subscribe with the new token", err)
		conn.Abort(err) // the endpoints that it did get would fill, with nobody reading
		c.await(ctx, f, func() bool { return false })
		return nil, c.Connector.Clock.Now()
	}
	// An endpoint is empty once credit has lain unused for longer than a round trip.
	pause := 2*time.Since(start) + 20*time.Millisecond
	for {
		granted := map[*link]int{}
		c.mu.Lock()
		for _, k := range f.links {
			granted[k] = k.granted
		}
		c.mu.Unlock()
		select {
		case <-time.After(pause):
		case <-f.failed:
			return next, began
		case <-ctx.Done():
			return next, time.Time{}
		}
		c.mu.Lock()
		behind := slices.ContainsFunc(f.links, func(k *link) bool { return k.received >= granted[k] })
		c.mu.Unlock()
		if !behind {
			return next, time.Time{}
		}
	}
}

// gap reports that topic messages may have been missed.
func (c *Consumer) gap(broker string, err error) {
	c.Status.update(func(s *Snapshot) { s.Gaps++ })
	c.Connector.Emit(monitor.Gap, broker, err)
}

// work hands batches to the handler until the consumer stops. It calls reached
// once the last message under Limit has been taken.
func (c *Consumer) work(ctx context.Context, reached func()) {
	for {
		batch, last := c.next(ctx)
		if batch == nil {
			return
		}
		failure, unsettled := c.handle(ctx, batch)
		if failure != nil {
			c.fail("the handler failed", failure)
		}
		if unsettled != nil {
			c.fail("settling failed", unsettled)
		}
		if last {
			reached()
		}

		c.mu.Lock()
		if c.busy--; c.feed != nil && c.feed.leaving {
			c.notify()
		}
		c.mu.Unlock()
	}
}

// next waits for a batch, and returns nil once the consumer has stopped.
func (c *Consumer) next(ctx context.Context) (batch []*Item, last bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for !c.due() || ctx.Err() != nil {
		if c.stopping {
			return nil, false
		}
		c.ready.Wait()
	}
	if batch = c.take(); len(c.queue) > 0 {
		c.ready.Signal()
	}
	return batch, c.Limit > 0 && c.handed == c.Limit
}

// due reports whether a batch should go to the handler now. If only time is
// lacking, it sets a timer.
func (c *Consumer) due() bool {
	size := c.batchSize()
	switch {
	case c.paused || len(c.queue) == 0 || size == 0:
		return false
	case len(c.queue) >= size || c.stopping:
		return true
	case c.BatchTimeout <= 0:
		return false
	}
	first := c.queue[0]
	left := first.arrived.Add(c.BatchTimeout).Sub(c.Connector.Clock.Now())
	if left > 0 && c.batchAlarm != first {
		c.clearAlarm()
		c.batchAlarm, c.stopAlarm = first, c.Connector.Clock.AfterFunc(left, func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			if c.batchAlarm == first {
				c.batchAlarm = nil
			}
			c.ready.Signal()
		})
	}
	return left <= 0
}
