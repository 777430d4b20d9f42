// Package retry decides which host to try next, after what wait, and when to
// give up.
package retry

import (
	"fmt"

	"github.com/solconnect/solconnect/abi"
)

const (
	// minOpenEndedWaitMs keeps retries that no count bounds from spinning.
	minOpenEndedWaitMs = 100
	maxBackoffMs       = 60_000
	// maxStalls is how many connections in a row may confirm nothing. Without it
	// a Send to such a broker would take one timeout per window of documents.
	maxStalls = 3
	// steadyMs is the age at which a connection counts as having worked.
	steadyMs = 10_000
)

// Step advances the effort to be connected. A pass tries the hosts in order,
// each 1+ConnectRetriesPerHost times. A first connection gets 1+ConnectRetries
// passes and a reconnection ReconnectRetries.
func Step(in *abi.RetryStep) (abi.RetryResult, error) {
	p, s := &in.Policy, in.State
	if p.Hosts < 1 {
		return abi.RetryResult{}, &abi.Error{Code: abi.CodeInvalidArgument, Field: "policy.hosts", Message: "there is no host to try"}
	}
	switch in.Event {
	case abi.RetryStart:
		return dial(abi.RetryState{SinceMs: in.NowMs}, 0), nil
	case abi.RetryConnected:
		return abi.RetryResult{State: abi.RetryState{Host: s.Host, SinceMs: in.NowMs, Setbacks: s.Setbacks, Stalls: s.Stalls}}, nil
	case abi.RetryLost, abi.RetryStalled:
		return reconnect(in), nil
	case abi.RetryFailed:
		return advance(p, s, in.NowMs, p.Channel.RetryWaitMs), nil
	case abi.RetryRefused, abi.RetryFatal:
		return refused(in), nil
	}
	return abi.RetryResult{}, &abi.Error{Code: abi.CodeInvalidArgument, Field: "event", Message: fmt.Sprintf("unknown retry event %.64q", in.Event)}
}

// reconnect starts again from the first host: at once, unless connections keep
// ending before they achieve anything.
func reconnect(in *abi.RetryStep) abi.RetryResult {
	p, was := &in.Policy, in.State
	s := abi.RetryState{Reconnecting: true, SinceMs: in.NowMs}
	if !in.Progress {
		s.Stalls = was.Stalls
		if in.Event == abi.RetryStalled {
			s.Stalls++
		}
		if in.NowMs-was.SinceMs < steadyMs {
			s.Setbacks = was.Setbacks + 1
		}
	}
	if !p.Listener && (s.Stalls >= maxStalls || p.Channel.ReconnectRetries == 0 && !p.Channel.ReconnectTimed) {
		return giveUp(s)
	}
	if s.Setbacks < 2 {
		return dial(s, 0)
	}
	return dial(s, min(backoff(minOpenEndedWaitMs, s.Setbacks-2), max(p.Channel.RetryWaitMs, 1000)))
}

// refused handles a failure that the same attempt would only repeat.
func refused(in *abi.RetryStep) abi.RetryResult {
	p, s := &in.Policy, in.State
	s.Refusals++
	freshToken := in.Event == abi.RetryRefused && p.Refreshable
	var next abi.RetryResult
	switch {
	case freshToken && s.Refusals == 1:
		next = dial(s, 0)
	case s.Reconnecting && p.Listener:
		next = advance(p, s, in.NowMs, backoff(max(p.Channel.RetryWaitMs, minOpenEndedWaitMs), s.Refusals-1))
	case s.Reconnecting && in.Event == abi.RetryRefused:
		// A broker in mid-failover may refuse a login that it will take later.
		next = advance(p, s, in.NowMs, p.Channel.RetryWaitMs)
	case in.Event == abi.RetryFatal && s.Host+1 < p.Hosts:
		// A bad certificate on one host says nothing about the next.
		s.Host, s.Try = s.Host+1, 0
		next = dial(s, 0)
	default:
		return giveUp(s)
	}
	next.FreshToken = freshToken && next.Action == abi.RetryDial
	return next
}

// advance moves to the attempt after a failed one.
func advance(p *abi.RetryPolicy, s abi.RetryState, nowMs, waitMs int64) abi.RetryResult {
	c := &p.Channel
	timed := s.Reconnecting && c.ReconnectTimed && !p.Listener
	passes := int64(-1)
	switch {
	case !s.Reconnecting && c.ConnectRetries >= 0:
		passes = c.ConnectRetries + 1
	case s.Reconnecting && !p.Listener && !timed:
		passes = c.ReconnectRetries
	}

	if s.Try++; c.ConnectRetriesPerHost >= 0 && s.Try > c.ConnectRetriesPerHost {
		s.Try = 0
		if s.Host++; s.Host >= p.Hosts {
			s.Host = 0
			s.Pass++
		}
	}
	// The clock never ends a first pass, so that every host gets its turn.
	outOfTime := timed && nowMs-s.SinceMs >= c.ReconnectBudgetMs && (s.Pass > 0 || c.ConnectRetriesPerHost < 0)
	if outOfTime || passes >= 0 && s.Pass >= passes {
		return giveUp(s)
	}
	if passes < 0 || c.ConnectRetriesPerHost < 0 {
		waitMs = max(waitMs, minOpenEndedWaitMs)
	}
	return dial(s, waitMs)
}

// backoff doubles baseMs n times, up to maxBackoffMs or baseMs if that is more.
func backoff(baseMs, n int64) int64 {
	return max(baseMs, min(min(baseMs, maxBackoffMs)<<min(max(n, 0), 16), maxBackoffMs))
}

func dial(s abi.RetryState, waitMs int64) abi.RetryResult {
	return abi.RetryResult{State: s, Action: abi.RetryDial, WaitMs: waitMs}
}

func giveUp(s abi.RetryState) abi.RetryResult {
	return abi.RetryResult{State: s, Action: abi.RetryGiveUp}
}
