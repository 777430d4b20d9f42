// Package sessions keeps the publishers that outlive a Send, as the core's
// session machine directs.
package sessions

import (
	"sync"
	"time"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/host/internal/clock"
	"github.com/solconnect/solconnect/host/internal/engine"
	"github.com/solconnect/solconnect/host/internal/monitor"
	"github.com/solconnect/solconnect/host/internal/publisher"
)

// Registry holds at most one Session per key.
type Registry struct {
	Engine  engine.Engine
	Clock   clock.Clock
	Monitor *monitor.Monitor

	// mu guards open and every Session. No dial or close happens under it.
	mu   sync.Mutex
	open map[string]*Session
	// closed is why there are no more sessions.
	closed error
}

// Session is one generation of a key's publisher.
type Session struct {
	*publisher.Publisher

	registry *Registry
	key      string
	state    abi.SessionState
	// Users that overlap, or follow each other closely, make one claim between
	// them, which saves two calls to the core for each. The machine cannot tell,
	// because the release that it does hear of has the time of the last one.
	users      int
	releasedAt time.Time
	lingering  bool
	stopTimer  func() bool
}

// linger is the longest that a claim outlasts its users. It is less than the shortest TTL.
const linger = 500 * time.Millisecond

// Acquire claims the session for key until Release. If there is none it calls
// start, which must not block, for a publisher that calls failed if it gives up.
func (r *Registry) Acquire(key string, ttlSecs int64, start func(failed func()) *publisher.Publisher) (*Session, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed != nil {
		return nil, r.closed
	}
	s := r.open[key]
	if s == nil {
		s = &Session{registry: r, key: key}
	} else {
		r.Monitor.Reuses.Add(1)
	}
	if s.state.Claims == 0 {
		if err := s.step(abi.SessionStep{Event: abi.SessionAcquire, TTLSecs: ttlSecs}, start); err != nil {
			return nil, err
		}
	}
	s.users++
	return s, nil
}

// Release ends a claim.
func (s *Session) Release() {
	s.registry.mu.Lock()
	defer s.registry.mu.Unlock()
	if s.users--; s.users > 0 || !s.state.Open {
		return
	}
	if s.releasedAt = s.registry.Clock.Now(); !s.lingering {
		s.lingering, s.stopTimer = true, s.registry.Clock.AfterFunc(linger, s.endClaim)
	}
}

// endClaim tells the machine of the last release, unless there is a user again.
func (s *Session) endClaim() {
	s.registry.mu.Lock()
	defer s.registry.mu.Unlock()
	if s.lingering = false; s.users == 0 {
		s.tell(abi.SessionRelease)
	}
}

// Close closes every session, and has Acquire fail with cause. It does not wait.
func (r *Registry) Close(cause error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = cause
	for _, s := range r.open {
		s.tell(abi.SessionShutdown)
	}
}

// later returns a function that tells the machine of event.
func (s *Session) later(event string) func() {
	return func() {
		s.registry.mu.Lock()
		defer s.registry.mu.Unlock()
		s.tell(event)
	}
}

func (s *Session) tell(event string) {
	if !s.state.Open {
		return
	}
	if err := s.step(abi.SessionStep{Event: event, Generation: s.state.Generation}, nil); err != nil {
		s.registry.Monitor.Log.Error("closing a shared session, because the core failed", "error", err)
		s.state.Open = false
		s.close()
	}
}

func (s *Session) step(step abi.SessionStep, start func(failed func()) *publisher.Publisher) error {
	r := s.registry
	now := r.Clock.Now()
	nowMs := now.UnixMilli()
	if step.State, step.NowMs = s.state, nowMs; step.Event == abi.SessionRelease {
		step.NowMs -= max(now.Sub(s.releasedAt), 0).Milliseconds() // the date may have been changed since
	}
	var next abi.SessionResult
	if err := engine.Call(r.Engine, abi.OpSessionStep, &step, &next); err != nil {
		return err
	}
	s.state = next.State
	for _, command := range next.Commands {
		switch command {
		case abi.SessionOpen:
			if r.open == nil {
				r.open = map[string]*Session{}
			}
			r.open[s.key], s.Publisher = s, start(s.later(abi.SessionFailed))
		case abi.SessionClose:
			s.close()
		case abi.SessionStartTimer:
			s.cancelTimer()
			s.stopTimer = r.Clock.AfterFunc(clock.Millis(s.state.CloseAtMs-nowMs), s.later(abi.SessionTick))
		case abi.SessionCancelTimer:
			s.cancelTimer()
		}
	}
	return nil
}

func (s *Session) cancelTimer() {
	if s.stopTimer != nil {
		s.stopTimer()
	}
}

func (s *Session) close() {
	delete(s.registry.open, s.key)
	s.cancelTimer()
	s.Close()
}
