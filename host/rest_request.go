package host

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/host/internal/rest"
)

// requestREST posts a request and returns its reply. ctx carries o.Timeout.
func (c *Connection) requestREST(ctx context.Context, o RequestOptions, m Message) (Message, error) {
	if o.Replies != nil {
		return c.requestThrough(ctx, o, m)
	}
	args := c.toREST(o.Mode, o.To)
	wait := o.Timeout
	if deadline, ok := ctx.Deadline(); ok && wait <= 0 {
		wait = max(time.Until(deadline), 1)
	}
	if args.ReplyWaitMs = -1; wait > 0 {
		args.ReplyWaitMs = (wait - 1).Milliseconds() + 1
	}
	r := c.postRequest(ctx, &args, m)
	if r.Err != nil {
		return Message{}, r.Err
	}
	return messageFromABI(r.Reply, r.ReplyBody), nil
}

// requestThrough posts a request one way, and waits for the broker to post its
// reply to o.Replies.
func (c *Connection) requestThrough(ctx context.Context, o RequestOptions, m Message) (Message, error) {
	if m.ReplyTo == "" {
		return Message{}, errors.New("a request whose reply comes to a REST consumer needs ReplyTo: a destination that the broker's REST delivery point posts to that consumer")
	}
	// Before posting, because the reply can overtake the response.
	table := &o.Replies.replies
	id, arrival, err := table.expect(m.CorrelationID)
	if err != nil {
		return Message{}, err
	}
	m.CorrelationID = id
	args := c.toREST(o.Mode, o.To)
	if err = c.postRequest(ctx, &args, m).Err; err == nil {
		select {
		case reply := <-arrival:
			return reply, nil
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	if table.forget(id, arrival) {
		return Message{}, err
	}
	return <-arrival, nil // the broker has been told that it arrived
}

func (c *Connection) postRequest(ctx context.Context, args *abi.ToRESTRequest, m Message) rest.Result {
	results := make([]Result, 1)
	batch := c.mapREST(args, []Message{m}, results)
	r := rest.Result{Outcome: string(results[0].Outcome), Err: results[0].Err}
	if r.Err == nil {
		run := c.rest.Begin(args.Mode, "request")
		defer run.End()
		r = run.Post(ctx, &rest.Document{Batch: batch, Request: &batch.Requests[0], Body: m.Body, ReplyWaitMs: args.ReplyWaitMs})
	}
	if outcome := Outcome(r.Outcome); outcome == Rejected || outcome == NotSent {
		results[0].Outcome, results[0].Err = outcome, r.Err
		r.Err = c.host.tally(results)
	} else {
		c.host.monitor.Count(r.Outcome)
	}
	return r
}

// takeReply reports whether d was a reply, which needs no handler.
func (c *RESTConsumer) takeReply(d *RESTDelivery) bool {
	// A request bears its correlation ID too, should it come to the same consumer.
	if d.CorrelationID == "" || d.WantsReply && c.handler != nil {
		return false
	}
	if c.replies.deliver(d.Message) {
		return true
	}
	if c.handler != nil && !strings.HasPrefix(d.CorrelationID, c.replies.prefix) {
		return false
	}
	// Refusing it would only bring it back, ahead of the replies that are awaited.
	c.host.monitor.StrayReplies.Add(1)
	c.host.log.Warn("discarded a reply that no request is waiting for", "correlation_id", d.CorrelationID)
	return true
}

// replyTable holds the requests that wait for a reply, by correlation ID.
type replyTable struct {
	// prefix starts the IDs made here.
	prefix string

	mu      sync.Mutex
	made    int64
	waiting map[string]chan Message
}

// expect starts a wait for id, or for a new ID if id is empty.
func (t *replyTable) expect(id string) (string, chan Message, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if id == "" {
		t.made++
		id = t.prefix + strconv.FormatInt(t.made, 10)
	}
	if t.waiting[id] != nil {
		return "", nil, fmt.Errorf("another request is already waiting with the correlation ID %.64q; give each its own, or none", id)
	}
	if t.waiting == nil {
		t.waiting = map[string]chan Message{}
	}
	t.waiting[id] = make(chan Message, 1)
	return id, t.waiting[id], nil
}

// forget ends a wait, and reports false if its reply has come.
func (t *replyTable) forget(id string, arrival chan Message) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.waiting[id] != arrival {
		return false
	}
	delete(t.waiting, id)
	return true
}

// deliver reports whether a request was waiting for reply.
func (t *replyTable) deliver(reply Message) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	arrival := t.waiting[reply.CorrelationID]
	if arrival != nil {
		delete(t.waiting, reply.CorrelationID)
		arrival <- reply
	}
	return arrival != nil
}
