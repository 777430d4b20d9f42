package host

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/host/internal/engine"
	"github.com/solconnect/solconnect/host/internal/rest"
)

const (
	// One call of the core maps at most restBatch documents, and stops adding to
	// them at restBatchBytes, so that a long Send starts at once and stays small.
	restBatch      = 256
	restBatchBytes = 2 << 20
	// restCloseGrace is how long Host.Close lets a posted document be confirmed.
	restCloseGrace = 3 * time.Second
	// restReplyGrace lets the broker, whose wait for a reply starts after ours, say
	// that it took the request.
	restReplyGrace = 250 * time.Millisecond
)

func (c *Connection) restClient() *rest.Client {
	return &rest.Client{
		Pools: c.host.restPools, Key: c.resolved.Keys.Session, Engine: c.host.engine,
		Settings: &c.resolved.Report.Settings, Dialer: c.dialer, Tokens: c.tokens,
		ErrSilent: ErrAckTimeout, Warn: c.host.warn, Failed: restFailure,
		GaveUp: func(attempts int, causes error) error { return &ConnectError{Attempts: attempts, Err: causes} },
		Grace:  restGrace,
	}
}

func restGrace(cause error) time.Duration {
	switch {
	case errors.Is(cause, ErrClosed):
		return restCloseGrace
	case errors.Is(cause, ErrNoReply):
		return restReplyGrace
	}
	return 0
}

// sendREST posts msgs in order, and gives each a result.
func (c *Connection) sendREST(ctx context.Context, plan abi.SendPlan, o SendOptions, msgs []Message, results []Result) {
	args := c.toREST(o.Mode, o.To)
	run := c.rest.Begin(args.Mode, "send")
	defer run.End()

	// A strict Send maps everything first. Any other maps as it goes.
	var batches []*abi.ToRESTResult
	mapped := 0
	for plan.Strict && mapped < len(msgs) {
		batch := c.mapREST(&args, msgs[mapped:], results[mapped:])
		batches, mapped = append(batches, batch), mapped+len(batch.Requests)
	}
	for i := range mapped {
		if results[i].Err != nil {
			holdBack(results, fmt.Errorf("the transacted Send was not started, because the document at index %d is invalid", i))
			return
		}
	}
	for i := 0; i < len(msgs); batches = batches[1:] {
		if len(batches) == 0 {
			batches = append(batches, c.mapREST(&args, msgs[i:], results[i:]))
		}
		d := rest.Document{Batch: batches[0]}
		for j := range d.Batch.Requests {
			if result := &results[i]; result.Err == nil {
				d.Request, d.Body = &d.Batch.Requests[j], msgs[i].Body
				r := run.Post(ctx, &d)
				if result.Outcome, result.Err = Outcome(r.Outcome), r.Err; r.Stop {
					holdBack(results[i+1:], stoppedBy(ctx, i, r.Err))
					return
				}
			}
			i++
		}
	}
}

// stoppedBy is the reason of the documents after the one that ended a Send.
func stoppedBy(ctx context.Context, index int, err error) error {
	if _, shared := errors.AsType[*ConnectError](err); shared {
		return err
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	// Not wrapped, so that errors.As never gives a document another's refusal.
	return fmt.Errorf("the Send stopped at the document at index %d: %s", index, err.Error())
}

// holdBack makes not sent the documents that have no result yet.
func holdBack(results []Result, why error) {
	for i := range results {
		if results[i].Err == nil {
			results[i].Outcome, results[i].Err = NotSent, why
		}
	}
}

func (c *Connection) toREST(mode Mode, to string) abi.ToRESTRequest {
	args := abi.ToRESTRequest{Mode: string(mode), Destination: to, NowMs: c.host.clock.Now().UnixMilli()}
	if args.Mode == "" {
		args.Mode = abi.ModePersistent
	}
	if mapping := &c.resolved.Report.Settings.Mapping; mapping.GenerateSendTimestamps {
		args.Mapping = mapping
	}
	if mode != Direct {
		args.IDPrefix = "ID:" + rand.Text() + "-"
	}
	return args
}

// mapREST builds the requests for as many of msgs as make a batch. It gives each
// result its message ID or, if the message cannot be sent, its outcome.
func (c *Connection) mapREST(args *abi.ToRESTRequest, msgs []Message, results []Result) *abi.ToRESTResult {
	msgs = msgs[:min(len(msgs), restBatch)]
	if cap(args.Messages) < len(msgs) {
		args.Messages = make([]abi.Message, len(msgs))
	}
	n := 0
	for size := 0; n < len(msgs) && size < restBatchBytes; n++ {
		m := &args.Messages[:n+1][n]
		results[n] = Result{MessageID: msgs[n].MessageID}
		if err := msgs[n].toABI(m); err != nil {
			results[n].Outcome, results[n].Err, *m = NotSent, err, abi.Message{}
		}
		size += m.Msgsize()
	}
	args.Messages, results = args.Messages[:n], results[:n]

	batch := new(abi.ToRESTResult)
	if err := engine.Call(c.host.engine, abi.OpToREST, args, batch); err != nil {
		holdBack(results, err)
		return &abi.ToRESTResult{Requests: make([]abi.RESTRequest, n)}
	}
	args.FirstID += int64(n)
	c.host.warn(batch.Warnings)
	for i := range batch.Failures {
		holdBack(results[batch.Failures[i].Index:][:1], &batch.Failures[i].Error)
	}
	for i := range results {
		if results[i].Err == nil {
			results[i].MessageID = batch.Requests[i].MessageID
		}
	}
	return batch
}
