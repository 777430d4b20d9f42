// Package amqpconn makes AMQP connections with go-amqp and keeps one alive
// through failures and token renewals, as the core's retry machine directs.
package amqpconn

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/Azure/go-amqp"
)

// Conn is a connection with its one session. Whoever gets one must call Close.
type Conn struct {
	// Broker is the host and port.
	Broker string

	wire    *wire
	client  *amqp.Conn
	session *amqp.Session
	// patience bounds each wait for the broker's answer to an attach or an end.
	patience time.Duration

	// successor offers a connection with a newer token, and renewing counts the
	// goroutine that makes it.
	successor chan *Conn
	renewing  sync.WaitGroup

	closing  sync.Once
	closeErr error
	// release undoes what the Connector added. lost tells it that the end of this
	// connection is reported as a loss.
	release func()
	lost    atomic.Bool
}

// Done is closed when the connection can no longer be used.
func (c *Conn) Done() <-chan struct{} { return c.wire.done }

// Err says why Done is closed, and is nil until then.
func (c *Conn) Err() error { return c.wire.err() }

// Successor offers a connection with a newer token, to move to before the broker
// closes this one. It is nil where tokens do not expire.
func (c *Conn) Successor() <-chan *Conn { return c.successor }

// Observe sets who is told of the broker's verdicts.
func (c *Conn) Observe(o Observer) { c.wire.guard.observer.Store(&o) }

// Flush hands every frame so far to the socket.
func (c *Conn) Flush() error {
	_, err := c.Transmit()
	return err
}

// Abort drops the connection at once, with cause as its Err.
func (c *Conn) Abort(cause error) { c.wire.cut(cause) }

// Ask runs a call that waits for the broker's answer, and aborts the connection
// if that takes too long. A deadline in the call's own context would not do:
// go-amqp ignores it in places, and turns it into the socket's in others.
func (c *Conn) Ask(what string, call func(context.Context) error) error {
	if err := c.Flush(); err != nil {
		return err
	}
	timer := time.AfterFunc(c.patience, func() {
		c.Abort(fmt.Errorf("%w: no answer to %s within %v (readTimeoutInMillis)", ErrStalled, what, c.patience))
	})
	defer timer.Stop()
	c.wire.guard.asked.Add(1)
	err := call(context.Background())
	if err != nil && c.Err() != nil {
		return c.Err()
	}
	return err
}

// Close ends the session and waits for the broker's reply, which proves that it
// has read everything before; go-amqp's own Close would lose the tail of a
// Direct stream. The error says that no such proof came.
func (c *Conn) Close() error {
	c.closing.Do(func() {
		if c.closeErr = c.Err(); c.closeErr == nil {
			c.wire.guard.parting.Store(true)
			_ = c.Ask("the end of the session", c.session.Close) // the wire knows better what happened
			if c.wire.end(errClosed); !errors.Is(c.Err(), errClosed) {
				c.closeErr = c.Err()
			}
		}
		_ = c.client.Close() // as above
		if c.release != nil {
			c.release()
		}
	})
	return c.closeErr
}
