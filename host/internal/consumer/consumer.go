// Package consumer receives messages over one AMQP connection, and settles each
// only when the caller has dealt with it.
package consumer

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/host/internal/amqpconn"
)

// Handler is given a batch. The items that it does not settle itself are
// acknowledged if it returns nil, and retried otherwise.
type Handler func(ctx context.Context, batch []*Item) error

// Consumer is one Get or one Listen. Set the exported fields, then call either.
type Consumer struct {
	Connector *amqpconn.Connector
	Mapper    *Mapper
	Status    *Status
	Plan      abi.ReceivePlan
	Handler   Handler
	// BatchTimeout is how long a batch may wait to fill; 0 is until it does.
	BatchTimeout time.Duration
	AckOnPickup  bool
	RetryDelay   time.Duration
	MaxAttempts  int
	// Limit, if above 0, is how many messages the handler is given in all.
	Limit int

	// once is set for a Get.
	once bool
	// told reports whether the caller has told a Listen to stop.
	told func() bool
	// failures is used only with MaxAttempts.
	failures failures
	// changed wakes Get or Listen when there is something for it to look at.
	changed chan struct{}

	// mu guards what follows, and every feed and link. No call to the broker or the
	// handler is made under it.
	mu sync.Mutex
	// ready wakes the workers.
	ready sync.Cond
	// feed is the connection that has credit, or nil.
	feed *feed
	// queue has the messages that the handler has yet to be given.
	queue []*Item
	// orphans counts those in queue whose temporary endpoint is gone. They exist
	// nowhere else, so they are still handled.
	orphans int
	// handed counts all messages given to the handler, and busy the batches that
	// it has now.
	handed, busy int
	// careful, while above 0, takes messages one at a time. go-amqp drops a link
	// over a message that it cannot decode, before those ahead of it can be
	// acknowledged; singly they get through, and the ones behind are not touched.
	careful int
	// paused holds back the queue, and stopping sends the workers home.
	paused, stopping bool
	// batchAlarm is the first item of the batch that a timer is running for.
	batchAlarm *Item
	stopAlarm  func() bool
}

func (c *Consumer) init() {
	c.ready.L, c.changed = &c.mu, make(chan struct{}, 1)
}

func (c *Consumer) notify() {
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

// await returns true once done holds, which is tested under the lock, or false
// if f fails or ctx ends first.
func (c *Consumer) await(ctx context.Context, f *feed, done func() bool) bool {
	for {
		c.mu.Lock()
		finished := done()
		c.mu.Unlock()
		if finished {
			return true
		}
		select {
		case <-c.changed:
		case <-f.failed:
			return false
		case <-ctx.Done():
			return false
		}
	}
}

// temporary reports whether the sources die with their connection. Those of one
// plan all do, or none.
func (c *Consumer) temporary() bool { return c.Plan.Sources[0].Temporary }

// batchSize is the size of a full batch now.
func (c *Consumer) batchSize() int {
	size := c.Plan.BatchSize
	if c.careful > 0 {
		size = 1
	}
	if c.Limit > 0 {
		size = min(size, c.Limit-c.handed)
	}
	return size
}

// take removes up to a batch from the queue.
func (c *Consumer) take() []*Item {
	batch := make([]*Item, min(c.batchSize(), len(c.queue)))
	copy(batch, c.queue)
	clear(c.queue[:len(batch)])
	c.queue = c.queue[len(batch):]
	c.handed += len(batch)
	c.busy++
	c.clearAlarm()
	if c.orphans > 0 {
		c.orphans = max(c.orphans-len(batch), 0)
		if c.feed != nil {
			c.feed.grant()
		}
	}
	return batch
}

func (c *Consumer) clearAlarm() {
	if c.batchAlarm != nil {
		c.batchAlarm = nil
		c.stopAlarm()
	}
}

// handle gives batch to the handler, and settles what the handler did not.
// The first error is the handler's, and the second that of settling.
func (c *Consumer) handle(ctx context.Context, batch []*Item) (failure, unsettled error) {
	if c.AckOnPickup {
		err := c.acknowledge(batch)
		if err == nil {
			err = batch[len(batch)-1].link.feed.conn.Flush()
		}
		if err != nil {
			// Some may be gone from the queue already, so they are handled all the same.
			c.fail("could not acknowledge on pickup; the messages may come again", err)
		}
	}
	c.Status.update(func(s *Snapshot) {
		s.Received += int64(len(batch))
		s.LastMessageAt = batch[len(batch)-1].arrived
	})
	failure = c.call(ctx, batch)
	for _, item := range batch {
		item.Body = nil // items share an array, which one that waits for a retry keeps alive
	}
	if failure == nil {
		return nil, c.acknowledge(batch)
	}
	for _, item := range batch {
		if err := item.retry(); err != nil && unsettled == nil {
			unsettled = err
		}
	}
	return failure, unsettled
}

func (c *Consumer) call(ctx context.Context, batch []*Item) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("the handler panicked: %v", p)
			c.Connector.Monitor.Log.Error("the handler panicked", "for", c.Connector.User, "stack", string(debug.Stack()))
		}
	}()
	return c.Handler(ctx, batch)
}

// fail logs a failure that the listener survives.
func (c *Consumer) fail(what string, err error) {
	c.remember(err)
	c.Connector.Monitor.Log.Warn(what, "for", c.Connector.User, "error", err.Error())
}

func (c *Consumer) remember(err error) {
	c.Status.update(func(s *Snapshot) { s.LastError, s.LastErrorAt = err.Error(), c.Connector.Clock.Now() })
}
