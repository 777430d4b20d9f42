package rest

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/host/internal/clock"
	"github.com/solconnect/solconnect/host/internal/dial"
	"github.com/solconnect/solconnect/host/internal/engine"
	"github.com/solconnect/solconnect/host/internal/monitor"
	"github.com/solconnect/solconnect/host/internal/tokens"
)

// Client is everything needed to post for one configuration.
type Client struct {
	*Pools
	// Key is equal for the Clients that may share connections.
	Key      string
	Engine   engine.Engine
	Settings *abi.Settings
	Dialer   *dial.Dialer
	// Tokens is nil without OAuth.
	Tokens *tokens.Source

	// ErrSilent is the cause when the broker does not answer in time.
	ErrSilent error
	// Grace says how long a request in flight may still take once its context has
	// ended with cause.
	Grace func(cause error) time.Duration
	// Warn is given the core's warnings.
	Warn func([]abi.Diagnostic)
	// Failed makes the error for one attempt. Cause is nil if a response came.
	Failed func(e *abi.RESTError, broker, path string, cause error) error
	// GaveUp makes the error for when no broker can be reached.
	GaveUp func(attempts int, causes error) error

	last atomic.Pointer[mapped]
}

// Document is one request of a batch, with its body.
type Document struct {
	Batch   *abi.ToRESTResult
	Request *abi.RESTRequest
	Body    []byte
	// ReplyWaitMs is as in the abi.ToRESTRequest.
	ReplyWaitMs int64
}

// Result is what became of a Document.
type Result struct {
	Outcome string
	Err     error
	// Stop means that the remaining documents must not be posted.
	Stop      bool
	Reply     *abi.Message
	ReplyBody []byte
}

// Run posts the documents of one Send, in order, on one connection at a time.
type Run struct {
	client     *Client
	mode, user string
	pool       *pool
	conn       *conn
	token      tokens.Token

	state  abi.RESTState
	resume *abi.RESTState
	waitMs int64
	// troubled is set between a lost connection and its replacement.
	troubled bool
}

// Begin starts a Run, which must be ended. User is monitor.Event.User.
func (c *Client) Begin(mode, user string) *Run {
	r := &Run{client: c, mode: mode, user: user}
	r.pool, r.state = c.enter(c.Key)
	return r
}

// End returns the Run's connection to its pool.
func (r *Run) End() { r.client.leave(r.pool, r.conn, r.resume) }

// Post posts d until the core gives it an outcome.
func (r *Run) Post(ctx context.Context, d *Document) Result {
	last := Result{Outcome: abi.OutcomeNotSent}
	var causes []error
	for attempts := 1; ; attempts++ {
		if err := clock.Sleep(ctx, r.client.Clock, clock.Millis(r.waitMs)); err != nil {
			return last.cancelled(err)
		}
		r.waitMs = 0
		host := r.state.Host
		a := r.attempt(ctx, d)
		if a.status == 200 && r.state.Steady && a.event == abi.RESTResponded && len(a.headers) == 0 && d.ReplyWaitMs == 0 {
			return Result{Outcome: d.Batch.Outcome}
		}
		if a.event == abi.RESTUnsent && ctx.Err() != nil {
			return last.cancelled(context.Cause(ctx))
		}
		v, err := r.judge(ctx, d, &a)
		if err != nil {
			return Result{Outcome: abi.OutcomeUnknown, Err: err, Stop: true}
		}
		last = Result{Outcome: v.Outcome, Stop: v.Action == abi.RESTStop, Reply: v.Reply, ReplyBody: a.body}
		if v.Error == nil {
			return last
		}
		last.Err = r.client.Failed(v.Error, r.address(host), d.Request.Path, a.cause)
		if v.State.Answered {
			if v.Action == abi.RESTAgain {
				continue
			}
			return last
		}

		// The trouble is with the host, and not with the document.
		r.drop()
		if v.Outcome == abi.OutcomeUnknown {
			if r.troubled = true; ctx.Err() == nil {
				r.emit(monitor.Disconnected, host, last.Err)
			}
			return last
		}
		if causes == nil {
			causes = make([]error, len(r.client.Settings.Hosts))
		}
		causes[host] = last.Err
		r.troubled = r.troubled || v.State.Retry.Reconnecting
		r.emit(monitor.ConnectFailed, host, last.Err)
		if v.Action != abi.RESTAgain {
			last.Err = r.client.GaveUp(attempts, errors.Join(causes...))
			r.emit(monitor.GaveUp, host, last.Err)
			return last
		}
	}
}

// cancelled is the Result of a document whose caller stopped waiting to try again.
func (last Result) cancelled(cause error) Result {
	if last.Err != nil {
		cause = fmt.Errorf("%w while waiting to try again after this: %w", cause, last.Err)
	}
	return Result{Outcome: last.Outcome, Err: cause, Stop: true}
}

// judge asks the core what an answer means, and takes the next state from it.
func (r *Run) judge(ctx context.Context, d *Document, a *answer) (*abi.RESTVerdict, error) {
	c := r.client
	step := abi.RESTStep{
		Policy: abi.RetryPolicy{Hosts: len(c.Settings.Hosts), Channel: c.Settings.Channel, Refreshable: c.Tokens != nil && c.Tokens.Refreshable()},
		State:  r.state, Mode: r.mode, NowMs: c.Clock.Now().UnixMilli(), Event: a.event, AwaitsReply: d.ReplyWaitMs != 0, Status: a.status,
	}
	switch {
	case a.cause != nil:
		// net/http quotes a response that it cannot parse, which may echo the request.
		step.Cause, step.Login = a.cause.Error(), a.login
		if hint := c.Settings.Hosts[r.state.Host].Hint; hint != "" && a.event == abi.RESTLost {
			step.Cause += " (" + hint + ")"
		}
	case a.status == 200:
		step.Response = abi.FromRESTRequest{Headers: a.headers, BodyLength: int64(len(a.body)), InvalidUTF8: !utf8.Valid(a.body)}
	default:
		step.ErrorBody, step.Login = a.body, a.login
	}
	v := new(abi.RESTVerdict)
	if err := engine.Call(c.Engine, abi.OpRESTStep, &step, v); err != nil {
		return nil, err
	}
	c.Warn(v.Warnings)
	if v.FreshToken {
		c.Tokens.Refused(r.token)
	}
	r.state, r.waitMs = v.State, v.WaitMs
	// A caller's impatience says nothing of the host.
	if a.cause == nil || ctx.Err() == nil {
		r.resume = &v.Resume
	}
	return v, nil
}

func (r *Run) attempt(ctx context.Context, d *Document) answer {
	if err := r.connect(ctx); err != nil {
		_, refused := errors.AsType[*abi.Error](err)
		if ctx.Err() == nil && (refused || dial.Fatal(err) || tokens.Final(err)) {
			return answer{event: abi.RESTFatal, cause: err}
		}
		return answer{event: abi.RESTUnsent, cause: err}
	}
	a := r.conn.exchange(ctx, r.client, d)
	if a.login = r.conn.login; r.conn.spent {
		r.drop()
	}
	return a
}

func (r *Run) address(host int) string { return dial.Address(r.client.Settings.Hosts[host]) }

func (r *Run) emit(kind string, host int, err error) {
	r.client.Monitor.Emit(monitor.Event{Kind: kind, User: r.user, Broker: r.address(host), Err: err})
}
