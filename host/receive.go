package host

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/host/internal/consumer"
	"github.com/solconnect/solconnect/host/internal/engine"
)

// Handler is given a batch of one or more received messages. Those that it does
// not settle itself are acknowledged if it returns nil. If it returns an error
// or panics, they are retried.
type Handler func(ctx context.Context, batch []*Delivery) error

// Delivery is a received message. The first of Ack, Retry and Discard settles
// it, and an error from any of them means that it may be delivered again.
type Delivery struct {
	Message
	item *consumer.Item
}

var errNotReceived = errors.New("the Delivery did not come from Get or Listen")

func (d *Delivery) settle(how func(*consumer.Item) error) error {
	if d.item == nil {
		return errNotReceived
	}
	return how(d.item)
}

// Ack removes the message from its queue now, whatever the handler returns.
func (d *Delivery) Ack() error { return d.settle((*consumer.Item).Ack) }

// Retry has the message delivered again, under RetryDelay and MaxAttempts.
func (d *Delivery) Retry() error { return d.settle((*consumer.Item).Retry) }

// Discard rejects the message. The broker moves it to the dead message queue,
// or deletes it if there is none.
func (d *Delivery) Discard() error { return d.settle((*consumer.Item).Discard) }

// GetOptions say what a Get takes.
type GetOptions struct {
	Queue string
	// Count is the size of the batch, from 1 (the default) to 1,000.
	Count int
	// Timeout ends the wait for a full batch. Zero waits until there is one.
	Timeout time.Duration
	// Selector is a JMS message selector, such as "region = 'emea'".
	Selector string
	// Browse reads the oldest messages and leaves them on the queue.
	Browse bool
}

// Get takes one batch from a queue, on a connection of its own, and gives it to
// handle. The messages are acknowledged only once handle has returned nil; its
// error is returned, and they stay on the queue. If nothing arrives in time,
// handle is not called and Get returns nil.
func (c *Connection) Get(ctx context.Context, o GetOptions, handle Handler) error {
	ctx, done, err := c.host.operation(ctx)
	if err != nil {
		return err
	}
	defer done()
	if o.Timeout < 0 {
		return errors.New("the timeout of a Get cannot be negative")
	}
	r, err := c.consumer("get", abi.PlanReceiveRequest{Queue: o.Queue, Selector: o.Selector, Browse: o.Browse, BatchSize: o.Count}, handle)
	if err != nil {
		return err
	}
	r.BatchTimeout = o.Timeout
	return r.Get(ctx)
}

// ListenOptions say what a Listen receives, and how. Name a Queue, or Topics, or
// one topic and an Endpoint.
type ListenOptions struct {
	// Name stands for the listener in events and [Stats]. It defaults to its source.
	Name  string
	Queue string
	// Topics are subscriptions, which may have wildcards. Each gets a temporary
	// endpoint that dies with the connection; [EventGap] reports what that may cost.
	Topics []string
	// Endpoint names a durable topic endpoint, which outlives the connection.
	Endpoint string
	// Selector is a JMS message selector, such as "region = 'emea'".
	Selector string

	// BatchSize is from 1 (the default) to 1,000. BatchTimeout is how long the first
	// message of a batch may wait for the rest; zero waits until the batch is full.
	BatchSize    int
	BatchTimeout time.Duration
	// Concurrency is how many batches may be handled at once. Above 1, the default,
	// order is lost.
	Concurrency int

	// AckOnPickup acknowledges messages before the handler runs, so a failure of
	// the handler loses them.
	AckOnPickup bool
	// RetryDelay is how long a failed message waits before it is delivered again.
	// Zero means one second, and a negative value no wait.
	RetryDelay time.Duration
	// MaxAttempts, if above 0, discards a message that has failed that many times.
	// A delivery that was lost with its connection may count as one.
	MaxAttempts int
	// Limit, if above 0, ends the Listen once the handler has been given that many
	// messages, retries included.
	Limit int
}

// Listen gives messages to handle until ctx ends, on a connection of its own.
// It then stops taking messages, lets the running handlers finish, and returns
// nil. The handlers' context has the values of ctx, but ends only with the Host.
//
// Listen fails if the first connection cannot be made, or if the broker refuses
// the source. After that it reconnects for ever, and [Host.Stats] shows its state.
func (c *Connection) Listen(ctx context.Context, o ListenOptions, handle Handler) error {
	h := c.host
	ctx, done, err := h.operation(ctx)
	if err != nil {
		return err
	}
	defer done()
	if o.BatchTimeout < 0 || o.MaxAttempts < 0 || o.Limit < 0 {
		return errors.New("BatchTimeout, MaxAttempts and Limit cannot be negative")
	}
	r, err := c.consumer(cmp.Or(o.Name, o.Queue, o.Endpoint, strings.Join(o.Topics, ",")), abi.PlanReceiveRequest{
		Queue: o.Queue, Topics: o.Topics, Endpoint: o.Endpoint, Selector: o.Selector, BatchSize: o.BatchSize, Concurrency: o.Concurrency,
	}, handle)
	if err != nil {
		return err
	}
	r.BatchTimeout, r.AckOnPickup, r.RetryDelay, r.MaxAttempts, r.Limit = o.BatchTimeout, o.AckOnPickup, o.RetryDelay, o.MaxAttempts, o.Limit

	h.mu.Lock()
	h.listeners = append(h.listeners, r.Status)
	h.mu.Unlock()
	defer func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.listeners = slices.DeleteFunc(h.listeners, func(s *consumer.Status) bool { return s == r.Status })
	}()

	handlerCtx, stop := h.within(context.WithoutCancel(ctx))
	defer stop()
	if err = r.Listen(ctx, handlerCtx); h.life.Err() != nil {
		return ErrClosed
	}
	return err
}

func (c *Connection) consumer(name string, source abi.PlanReceiveRequest, handle Handler) (*consumer.Consumer, error) {
	if handle == nil {
		return nil, errors.New("the handler is nil")
	}
	r := &consumer.Consumer{Connector: c.connector(name), Mapper: c.mapper(), Status: &consumer.Status{Name: name}}
	source.Mapping, source.Protocol, source.Window = &c.settings().Mapping, c.protocol(), c.settings().SubAckWindowSize
	if err := engine.Call(c.host.engine, abi.OpPlanReceive, &source, &r.Plan); err != nil {
		return nil, err
	}
	// These are legal, and a broker would wait on them in silence.
	for _, text := range append([]string{source.Queue, source.Endpoint}, source.Topics...) {
		if strings.Contains(text, ",") || text != strings.TrimSpace(text) {
			c.host.log.Warn("a comma, or a space at either end, is taken as part of the name; give several topics one by one", "for", name, "name", text)
		}
	}
	r.Handler = func(ctx context.Context, items []*consumer.Item) error {
		deliveries, batch := make([]Delivery, len(items)), make([]*Delivery, len(items))
		for i, item := range items {
			deliveries[i] = Delivery{Message: messageFromABI(item.Message, item.Body), item: item}
			batch[i] = &deliveries[i]
		}
		return handle(ctx, batch)
	}
	return r, nil
}
