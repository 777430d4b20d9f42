package consumer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/solconnect/solconnect/host/internal/amqpconn"
	"github.com/solconnect/solconnect/host/internal/monitor"
)

// Get gives the handler one batch: a full one, or what has come by BatchTimeout,
// unless that is nothing.
func (c *Consumer) Get(ctx context.Context) error {
	c.init()
	c.once, c.Limit = true, c.Plan.BatchSize
	conn, err := c.Connector.Connect(ctx)
	deadline, wait := c.Connector.Clock.Now().Add(c.BatchTimeout), c.BatchTimeout
	// One connection may be made after the deadline. A broker that takes each and
	// drops it would otherwise keep the Get for ever.
	overtime := false
	mayReconnect := func() bool {
		spent := overtime
		overtime = c.BatchTimeout > 0 && !c.Connector.Clock.Now().Before(deadline)
		return !spent
	}
	for ; err == nil; wait = max(deadline.Sub(c.Connector.Clock.Now()), min(c.BatchTimeout, time.Second)) {
		var f *feed
		if f, err = c.attach(conn); err != nil {
			if conn.Err() == nil || !mayReconnect() {
				_ = conn.Close() // nothing was received
				return err
			}
			conn, err = c.Connector.Reconnect(ctx, conn, conn.Err(), false)
			continue
		}
		f.start()
		successor, failed := c.collect(ctx, f, wait)
		switch {
		case ctx.Err() != nil:
			_ = f.leave() // nothing was acknowledged
			if successor != nil {
				_ = successor.Close()
			}
			return context.Cause(ctx)
		case successor != nil:
			_ = f.leave() // as above
			conn = successor
			c.Connector.Emit(monitor.Renewed, conn.Broker, nil)
		case !failed:
			return c.deliver(ctx, f)
		case errors.Is(f.err, amqpconn.ErrUndecodable) && c.Limit > 1:
			// Ask again for just the messages ahead of it.
			c.mu.Lock()
			c.Limit = max(min(len(c.queue), c.Limit-1), 1)
			c.mu.Unlock()
			conn, err = c.replace(ctx, f)
		case conn.Err() == nil || errors.Is(f.err, amqpconn.ErrUndecodable) || !mayReconnect():
			_ = f.leave() // as above
			return f.err
		default:
			conn, err = c.replace(ctx, f)
		}
	}
	return err
}

// collect waits for a batch to fill, or for wait to pass if it is above 0.
func (c *Consumer) collect(ctx context.Context, f *feed, wait time.Duration) (successor *amqpconn.Conn, failed bool) {
	expired := make(chan struct{})
	if wait > 0 {
		defer c.Connector.Clock.AfterFunc(wait, func() { close(expired) })()
	}
	for {
		c.mu.Lock()
		full := len(c.queue) >= c.Limit
		c.mu.Unlock()
		if full {
			return nil, false
		}
		select {
		case <-c.changed:
		case <-expired:
			return nil, false
		case <-ctx.Done():
			return nil, false
		case <-f.failed:
			return nil, true
		case successor = <-f.conn.Successor():
			return successor, false
		}
	}
}

func (c *Consumer) deliver(ctx context.Context, f *feed) error {
	c.mu.Lock()
	batch := c.take()
	c.mu.Unlock()
	if len(batch) == 0 {
		_ = f.leave() // nothing was acknowledged
		return nil
	}
	failure, unsettled := c.handle(ctx, batch)
	if err := f.leave(); err != nil && unsettled == nil && !batch[0].link.source.Browse {
		unsettled = unconfirmed(err)
	}
	if unsettled == nil {
		return failure
	}
	return errors.Join(failure, unsettled)
}

func unconfirmed(err error) error {
	return fmt.Errorf("the broker may have missed the last acknowledgements, and would then deliver those messages again: %w", err)
}

// replace gives up f, which has failed, and makes another connection.
func (c *Consumer) replace(ctx context.Context, f *feed) (*amqpconn.Conn, error) {
	f.drop()
	c.mu.Lock()
	progress := f.progress
	c.mu.Unlock()
	conn, err := c.Connector.Reconnect(ctx, f.conn, f.err, progress)
	f.readers.Wait()
	return conn, err
}
