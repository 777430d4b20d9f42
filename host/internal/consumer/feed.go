package consumer

import (
	"errors"
	"fmt"
	"sync"

	"github.com/Azure/go-amqp"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/host/internal/amqpconn"
	"github.com/solconnect/solconnect/host/internal/amqpfields"
)

const (
	// The JMS selector filter, under the name that Solace's own clients use.
	selectorName = "jms-selector"
	selectorCode = 0x0000468C00000004
	// readAhead is the most messages that one call to the core maps.
	readAhead = 256
)

// feed is the consumer's state on one connection.
type feed struct {
	consumer *Consumer
	conn     *amqpconn.Conn
	links    []*link
	readers  sync.WaitGroup
	// failed is closed, with err, when any link ends.
	failed  chan struct{}
	failing sync.Once
	err     error

	// allowance is the most messages that a link may take under Consumer.Limit.
	allowance int
	// leaving stops new credit. After dropped, nothing can be settled.
	leaving, dropped bool
	progress         bool
	// parked holds the messages that wait to be retried, with their timers.
	parked map[*Item]func() bool
}

type link struct {
	*amqpconn.Receiver
	feed   *feed
	source abi.Source
	// These count messages from the start of the link.
	granted, received, settled int
	// waiting counts those that are parked.
	waiting int
}

// attach makes the links of the plan on conn, without giving them credit.
func (c *Consumer) attach(conn *amqpconn.Conn) (*feed, error) {
	f := &feed{consumer: c, conn: conn, failed: make(chan struct{}), parked: map[*Item]func() bool{}}
	for _, source := range c.Plan.Sources {
		receiver, err := receive(conn, source)
		if err != nil {
			return nil, fmt.Errorf("receiving from %s: %w", source.Destination, err)
		}
		f.links = append(f.links, &link{Receiver: receiver, feed: f, source: source})
	}
	return f, nil
}

func receive(conn *amqpconn.Conn, s abi.Source) (*amqpconn.Receiver, error) {
	options := amqp.ReceiverOptions{Name: s.LinkName, SourceExpiryPolicy: amqp.ExpiryPolicyLinkDetach}
	if s.Durable {
		options.SourceDurability, options.SourceExpiryPolicy = amqp.DurabilityConfiguration, amqp.ExpiryPolicyNever
	}
	if s.Selector != "" {
		options.Filters = []amqp.LinkFilter{amqp.NewLinkFilter(selectorName, selectorCode, s.Selector)}
	}
	if s.Browse {
		options.SourceDistributionMode = amqp.SourceDistributionModeCopy
	}
	// A message sent settled is gone from its queue, also for a browser on a broker
	// that only echoes copy mode. But if the broker answers with another mode go-amqp
	// closes the link, and closing a named one could delete its endpoint.
	if s.LinkName == "" {
		options.RequestedSenderSettleMode = amqp.SenderSettleModeUnsettled.Ptr()
	}
	r, err := conn.NewReceiver(s.Address, options)
	if _, refused := errors.AsType[*amqpconn.Refusal](err); err != nil && !refused && conn.Err() == nil && options.RequestedSenderSettleMode != nil {
		options.RequestedSenderSettleMode = nil
		r, err = conn.NewReceiver(s.Address, options)
	}
	switch {
	case err != nil:
		return nil, err
	case s.Browse && !r.Copies():
		return nil, errors.New("the broker did not agree to browse (distribution mode copy), so reading could remove the messages; none was read")
	case s.Selector != "" && r.LinkSourceFilterValue(selectorName) == nil:
		return nil, errors.New("the broker did not take the selector, so it would deliver every message; none was read")
	}
	return r, nil
}

// start makes f the feed that the handler's messages come from.
func (f *feed) start() {
	c := f.consumer
	c.mu.Lock()
	defer c.mu.Unlock()
	c.feed, c.paused, f.allowance = f, false, c.Limit-c.handed-len(c.queue)
	for _, k := range f.links {
		f.readers.Go(func() {
			err := k.read()
			f.failing.Do(func() {
				f.err = fmt.Errorf("receiving from %s: %w", k.source.Destination, err)
				close(f.failed)
			})
		})
	}
	f.grant()
}

func (f *feed) grant() {
	for _, k := range f.links {
		k.grant()
	}
}

// grant tops up the link's credit, so that it never holds more unsettled
// messages than the plan allows. It does so in lumps, unless the workers could
// run short.
func (k *link) grant() {
	c := k.feed.consumer
	target := c.Plan.Credit
	switch {
	case c.careful > 0:
		target = 1
	case k.waiting < target:
		// A few messages that wait to be retried must not keep a batch from filling.
		target = max(target, k.waiting+c.Plan.BatchSize)
	}
	n := target - c.orphans - (k.granted - k.settled)
	if c.Limit > 0 {
		n = min(n, k.feed.allowance-k.granted)
	}
	short := k.granted-k.received+len(c.queue) < c.Plan.BatchSize*c.Plan.Concurrency
	if n > 0 && !k.feed.leaving && (short || n >= target/4) {
		k.granted += n
		k.Grant(n)
	}
}

// read queues the link's messages until it ends.
func (k *link) read() error {
	c := k.feed.consumer
	arrived, fields := make([]amqpconn.Received, 0, readAhead), make([]abi.AMQPMessage, readAhead)
	for {
		messages, err := k.Next(arrived)
		if err != nil {
			return err
		}
		items, now := make([]Item, len(messages)), c.Connector.Clock.Now()
		for i, m := range messages {
			items[i].link, items[i].delivery, items[i].arrived = k, m.Delivery, now
			items[i].Body = amqpfields.Read(m.Message, &fields[i])
		}
		clear(messages)
		mapped, err := c.Mapper.Map(k.source.Destination, fields[:len(items)])
		if err != nil {
			return err
		}
		for i := range items {
			if items[i].Message = &mapped[i]; c.MaxAttempts > 0 {
				items[i].identity = identify(mapped[i].MessageID, items[i].Body)
			}
		}

		c.mu.Lock()
		k.received += len(items)
		if !c.stopping && (!k.feed.dropped || k.source.Temporary) {
			for i := range items {
				c.queue = append(c.queue, &items[i])
			}
		}
		if k.feed.dropped {
			c.orphans = len(c.queue)
		}
		c.ready.Signal()
		c.mu.Unlock()
		if c.once {
			c.notify()
		}
	}
}

// leave gives back the messages that the handler has not seen, and closes the
// connection. The error says that acknowledgements may have been lost.
func (f *feed) leave() error {
	c := f.consumer
	c.mu.Lock()
	var unseen []*Item
	if f.leaving = true; !c.temporary() {
		unseen, c.queue, c.paused = c.queue, nil, true
	}
	c.mu.Unlock()
	for _, item := range unseen {
		if !item.link.source.Browse {
			// Closing gives it back as well, but counts as a failed delivery.
			_ = item.link.Settle(item.delivery, amqpconn.Released)
		}
	}
	f.drop()
	err := f.conn.Close()
	f.readers.Wait()
	return err
}

// drop forgets what the broker will deliver again now that f is ending.
func (f *feed) drop() {
	c := f.consumer
	c.mu.Lock()
	c.feed, f.leaving, f.dropped = nil, true, true
	if !c.temporary() {
		c.queue = nil
	}
	c.orphans = len(c.queue)
	parked := len(f.parked)
	for _, stop := range f.parked {
		stop()
	}
	clear(f.parked)
	c.mu.Unlock()
	if parked > 0 && c.temporary() {
		c.gap(f.conn.Broker, fmt.Errorf("%d messages that were waiting to be retried went with their temporary endpoint", parked))
	}
}
