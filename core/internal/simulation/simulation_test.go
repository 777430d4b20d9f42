package simulation

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/solconnect/solconnect/abi"
)

const usualSeeds = 1000

var (
	seeds    = flag.Uint64("seeds", usualSeeds, "run the seeds from 1 to this")
	onlySeed = flag.Uint64("seed", 0, "run only this seed, and print what happens")
)

func words(what []any) string { return strings.TrimSpace(fmt.Sprintln(what...)) }

func TestSimulation(t *testing.T) {
	first, last := uint64(1), *seeds
	var trace func(int64, []any)
	if *onlySeed != 0 {
		first, last = *onlySeed, *onlySeed
		trace = func(ms int64, what []any) { fmt.Fprintf(t.Output(), "%8d ms  %s\n", ms, words(what)) }
	}
	for seed, failures := first, 0; seed <= last && failures < 10; seed++ {
		if v := simulate(seed, realCore(), trace); v != nil {
			failures++
			t.Errorf("%s: %s; replay with make simulate SEED=%d", v.invariant, v.detail, seed)
		}
	}
}

func history(seed uint64) (lines []string) {
	simulate(seed, realCore(), func(ms int64, what []any) { lines = append(lines, fmt.Sprint(ms, " ", words(what))) })
	return lines
}

func TestASeedReplaysExactly(t *testing.T) {
	for seed := range uint64(10) {
		if first := history(seed); !slices.Equal(first, history(seed)) || slices.Equal(first, history(seed+1)) {
			t.Errorf("seed %d differs from itself, or is the same as the next", seed)
		}
	}
}

func TestTheUsualSeedsReachEveryTransition(t *testing.T) {
	missing := []string{
		"session acquire open", "session acquire cancel_timer", "session release start_timer", "session tick start_timer", "session tick close",
		"session failed close", "session failed cancel_timer", "session shutdown close", "session shutdown cancel_timer",
		"retry failed dial", "retry failed give_up", "retry refused dial", "retry refused give_up", "retry fatal dial", "retry fatal give_up",
		"retry lost dial", "retry lost give_up", "retry stalled dial", "retry stalled give_up",
		"token supplied use", "token supplied fetch", "token supplied fail", "token wanted use", "token wanted fetch", "token wanted fail",
		"token fetched use", "token failed use", "token failed fail", "token slow use", "token slow fetch", "token refused fetch", "token refused use",
		"renewed", "token ran out", "send true", "send false",
	}
	for seed := uint64(1); seed <= usualSeeds && len(missing) > 0; seed++ {
		simulate(seed, realCore(), func(_ int64, what []any) {
			line := words(what)
			missing = slices.DeleteFunc(missing, func(want string) bool { return strings.HasPrefix(line, want) })
		})
	}
	if len(missing) > 0 {
		t.Errorf("no seed reaches %q", missing)
	}
}

// tamper puts a fault into a machine, by changing what it is told.
func tamper[In, Out any](machine *func(*In) (Out, error), fault func(*In)) {
	step := *machine
	*machine = func(in *In) (Out, error) {
		fault(in)
		return step(in)
	}
}

func TestABrokenCoreIsCaught(t *testing.T) {
	for _, c := range []struct {
		name, invariant string
		session         func(*abi.SessionStep)
		retry           func(*abi.RetryStep)
		token           func(*abi.TokenStep)
	}{
		{name: "a tick ignores claims", invariant: noCloseUnderClaim, session: func(in *abi.SessionStep) {
			if in.Event == abi.SessionTick {
				in.State.Claims = 0
			}
		}},
		{name: "the TTL is halved", invariant: noCloseUnderClaim, session: func(in *abi.SessionStep) { in.TTLSecs = (in.TTLSecs + 1) / 2 }},
		{name: "a release is lost", invariant: noLeak, session: func(in *abi.SessionStep) {
			if in.Event == abi.SessionRelease {
				in.Generation = 0
			}
		}},
		{name: "shutdown does nothing", invariant: noLeak, session: func(in *abi.SessionStep) {
			if in.Event == abi.SessionShutdown {
				in.Event = abi.SessionTick
			}
		}},
		{name: "a failed session is kept", invariant: recovers, session: func(in *abi.SessionStep) {
			if in.Event == abi.SessionFailed {
				in.Generation = 0
			}
		}},
		{name: "a listener gives up", invariant: recovers, retry: func(in *abi.RetryStep) { in.Policy.Listener = false }},
		{name: "expiry is forgotten", invariant: noExpiredToken, token: func(in *abi.TokenStep) { in.State.ExpiresAtMs = 0 }},
		{name: "a refused token is kept", invariant: recovers, token: func(in *abi.TokenStep) {
			if in.Event == abi.TokenRefused {
				in.Event = abi.TokenWanted
			}
		}},
		{name: "renewal is always overdue", invariant: noSpin, token: func(in *abi.TokenStep) { in.OAuth.Grant, in.State.RenewAtMs = "", 1 }},
	} {
		core := realCore()
		switch {
		case c.session != nil:
			tamper(&core.session, c.session)
		case c.retry != nil:
			tamper(&core.retry, c.retry)
		default:
			tamper(&core.token, c.token)
		}
		caught := false
		for seed := uint64(1); seed <= usualSeeds && !caught; seed++ {
			v := simulate(seed, core, nil)
			caught = v != nil && v.invariant == c.invariant
		}
		if !caught {
			t.Errorf("%s, and no seed reports %q", c.name, c.invariant)
		}
	}
}
