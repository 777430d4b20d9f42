package consumer

import (
	"cmp"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/host/internal/amqpconn"
	"github.com/solconnect/solconnect/host/internal/clock"
	"github.com/solconnect/solconnect/host/internal/engine"
)

var errSettled = errors.New("the message has been settled already")

// Item is a received message that has yet to be settled.
type Item struct {
	Message *abi.Message
	Body    []byte

	link     *link
	delivery amqpconn.Delivery
	arrived  time.Time
	claimed  atomic.Bool
	// identity is the message's key in Consumer.failures, or 0.
	identity uint64
}

// claim returns true for the one caller that gets to settle the item. A browsed
// message is never settled, in case the broker took that as leave to remove it.
func (i *Item) claim() bool { return !i.link.source.Browse && i.claimed.CompareAndSwap(false, true) }

// early settles the item for the handler, and sends that at once.
func (i *Item) early(settle func() error) error {
	if i.link.source.Browse {
		return errors.New("a browsed message stays on its queue and cannot be settled")
	}
	if !i.claim() {
		return errSettled
	}
	if err := settle(); err != nil {
		return err
	}
	return i.doubt(i.link.feed.conn.Flush())
}

// Ack removes the message from its queue.
func (i *Item) Ack() error { return i.early(i.accept) }

// Retry has the message delivered again, after the retry delay.
func (i *Item) Retry() error { return i.early(i.giveBack) }

// Discard sends the message to the dead message queue, if there is one.
func (i *Item) Discard() error { return i.early(i.reject) }

// acknowledge accepts what is unsettled in batch, in as few writes as it can.
func (c *Consumer) acknowledge(batch []*Item) (first error) {
	c.mu.Lock()
	backlog := len(c.queue) > 0
	c.mu.Unlock()
	for _, item := range batch {
		if !item.claim() {
			continue
		}
		if err := item.accept(); first == nil {
			first = err
		}
	}
	if last := batch[len(batch)-1]; !backlog && first == nil && !last.link.source.Browse {
		_ = last.link.feed.conn.Flush() // a failure ends the feed
	}
	return first
}

func (i *Item) retry() error {
	if !i.claim() {
		return nil
	}
	return i.giveBack()
}

func (i *Item) accept() error {
	i.link.feed.consumer.failures.forget(i.identity)
	return i.settled(i.link.Settle(i.delivery, amqpconn.Accepted), func(s *Snapshot) { s.Acknowledged++ })
}

func (i *Item) reject() error {
	i.link.feed.consumer.failures.forget(i.identity)
	return i.settled(i.link.Settle(i.delivery, amqpconn.Rejected), func(s *Snapshot) { s.Discarded++ })
}

func (i *Item) modify() error {
	err := i.link.Settle(i.delivery, amqpconn.Failed)
	if err != nil && i.link.source.Temporary {
		err = errors.New("a message could not be retried, because its temporary endpoint is gone")
		i.link.feed.consumer.gap(i.link.feed.conn.Broker, err)
		return err
	}
	return i.settled(err, func(s *Snapshot) { s.Retried++ })
}

// giveBack does what the core says with a message that failed. During a delay
// the message stays unsettled, so the broker gives it to nobody else.
func (i *Item) giveBack() error {
	f := i.link.feed
	c := f.consumer
	if c.once {
		return nil // a Get is about to close, which gives it back
	}
	delayMs := c.RetryDelay.Milliseconds()
	if delayMs == 0 && c.RetryDelay != 0 {
		delayMs = -1
	}
	var s abi.Settlement
	question := abi.SettleRequest{
		Redeliveries: max(i.Message.Redeliveries, c.failures.add(i.identity)), MaxAttempts: int64(c.MaxAttempts), RetryDelayMs: delayMs,
	}
	if c.told() {
		// The stop may be what failed the handler, so this is never the last attempt.
		// The default delay keeps the message here, where a topic listener reports its loss.
		question.MaxAttempts, question.RetryDelayMs = 0, max(delayMs, 0)
	}
	if err := engine.Call(c.Connector.Engine, abi.OpSettle, &question, &s); err != nil {
		return errors.Join(err, i.modify())
	}
	if s.Discard {
		c.Connector.Monitor.Log.Error("discarding a message that has used up its attempts",
			"for", c.Connector.User, "message_id", i.Message.MessageID, "attempts", question.Redeliveries+1)
		return i.reject()
	}
	c.mu.Lock()
	park := s.DelayMs > 0 && !f.dropped
	if park {
		f.parked[i] = c.Connector.Clock.AfterFunc(clock.Millis(s.DelayMs), i.unpark)
		i.link.waiting++
		i.link.grant()
	}
	c.mu.Unlock()
	if park {
		return nil
	}
	return i.modify()
}

func (i *Item) unpark() {
	f := i.link.feed
	f.consumer.mu.Lock()
	// A listener that is stopping would not take it again, so it is left to drop.
	due := !f.dropped && !f.consumer.stopping
	if due {
		delete(f.parked, i)
		i.link.waiting--
	}
	f.consumer.mu.Unlock()
	if due {
		_ = i.modify() // if the link has gone, the broker has the message back anyway
	}
}

// doubt explains a failure to tell the broker. For a temporary endpoint there is
// none: the message went with the endpoint, and cannot come again.
func (i *Item) doubt(err error) error {
	if err == nil || i.link.source.Temporary {
		return nil
	}
	return fmt.Errorf("the message could not be settled, so the broker may deliver it again: %w", cmp.Or(i.link.feed.conn.Err(), err))
}

// settled does the accounts for a disposition that was staged, or failed with err.
func (i *Item) settled(err error, count func(*Snapshot)) error {
	k := i.link
	c := k.feed.consumer
	if err = i.doubt(err); err != nil {
		return err
	}
	c.Status.update(count)
	c.mu.Lock()
	defer c.mu.Unlock()
	k.settled++
	k.feed.progress, c.careful = true, max(c.careful-1, 0)
	k.grant()
	return nil
}
