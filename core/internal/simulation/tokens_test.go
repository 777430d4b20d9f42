package simulation

import "github.com/solconnect/solconnect/abi"

// grant is what a login gets when it asks for a token.
type grant struct {
	token   *token
	renewAt int64
	failure *abi.TokenFailure
}

// source follows tokens.Source.
type source struct {
	*world
	state          abi.TokenState
	supplied, held *token
	flight         *flight
}

// flight is one fetch. Its scope ends when it lands.
type flight struct {
	scope
	slow    bool
	waiters []*waiter
}

type waiter struct {
	scope    *scope
	answer   func(grant)
	answered bool
}

func (w *waiter) give(g grant) {
	if !w.answered && !w.scope.ended {
		w.answered = true
		w.answer(g)
	}
}

func (s *source) step(in abi.TokenStep) abi.TokenResult {
	in.OAuth, in.State, in.NowMs = s.oauth, s.state, s.now
	out := must(s.core.token(&in))
	s.state = out.State
	s.note("token", in.Event, out.Action)
	return out
}

func (s *source) answer(action string) grant {
	if action == abi.TokenFail {
		return grant{failure: s.state.Failure}
	}
	return grant{token: s.held, renewAt: s.state.RenewAtMs}
}

// token is Source.Token. Without OAuth it answers with no token.
func (s *source) token(in *scope, answer func(grant)) {
	if !s.usesOAuth {
		answer(grant{})
		return
	}
	step := abi.TokenStep{Event: abi.TokenWanted}
	if s.supplied != nil {
		step = abi.TokenStep{Event: abi.TokenSupplied, AccessToken: s.supplied.value}
		s.held, s.supplied = s.supplied, nil
	}
	out := s.step(step)
	if out.Action != abi.TokenFetch {
		answer(s.answer(out.Action))
		return
	}
	if s.flight == nil {
		s.fly(out.PatienceMs)
	}
	w := &waiter{scope: in, answer: answer}
	if s.flight.waiters = append(s.flight.waiters, w); s.flight.slow {
		s.tire(w)
	}
}

// tire offers a waiter the old token, if the machine allows it.
func (s *source) tire(w *waiter) {
	if out := s.step(abi.TokenStep{Event: abi.TokenSlow}); out.Action != abi.TokenFetch {
		w.give(s.answer(out.Action))
	}
}

func (s *source) fly(patienceMs int64) {
	f := &flight{}
	s.flight = f
	if patienceMs > 0 {
		s.after(patienceMs, &f.scope, func() {
			f.slow = true
			for _, w := range f.waiters {
				s.tire(w)
			}
		})
	}
	s.fetch(func(t *token, in abi.TokenStep) {
		out := s.step(in)
		if s.state.Failure == nil {
			s.held = t
		}
		f.end()
		s.flight = nil
		g := s.answer(out.Action)
		for _, w := range f.waiters {
			w.give(g)
		}
	})
}

func (s *source) refused(t *token) {
	if t == s.held {
		s.step(abi.TokenStep{Event: abi.TokenRefused})
	}
}
