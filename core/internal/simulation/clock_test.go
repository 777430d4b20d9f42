package simulation

import (
	"container/heap"
	"math/rand/v2"
)

// Times are milliseconds, as in the ABI.
const (
	second = 1000
	minute = 60 * second
	epoch  = 1_800_000_000_000
)

// scope is a context: once it has ended, what was scheduled in it does not run.
type scope struct{ ended bool }

func (s *scope) end() {
	if s != nil {
		s.ended = true
	}
}

type event struct {
	at int64
	// rank orders the events of one instant, as a scheduler would: at random.
	rank  uint64
	scope *scope
	run   func()
}

type agenda []*event

func (a agenda) Len() int      { return len(a) }
func (a agenda) Swap(i, j int) { a[i], a[j] = a[j], a[i] }
func (a *agenda) Push(e any)   { *a = append(*a, e.(*event)) }

func (a agenda) Less(i, j int) bool {
	return a[i].at < a[j].at || a[i].at == a[j].at && a[i].rank < a[j].rank
}

func (a *agenda) Pop() any {
	last := len(*a) - 1
	e := (*a)[last]
	*a = (*a)[:last]
	return e
}

// clock is all the time and chance that a run has.
type clock struct {
	*rand.Rand
	now    int64
	agenda agenda
}

// after runs f in ms, unless s has ended by then. A nil s never ends.
func (c *clock) after(ms int64, s *scope, f func()) {
	heap.Push(&c.agenda, &event{c.now + max(ms, 0), c.Uint64(), s, f})
}

// next moves to the first event due by until, if there is one.
func (c *clock) next(until int64) *event {
	for len(c.agenda) > 0 && c.agenda[0].at <= until {
		if e := heap.Pop(&c.agenda).(*event); e.scope == nil || !e.scope.ended {
			c.now = e.at
			return e
		}
	}
	c.now = until
	return nil
}

func (c *clock) between(low, high int64) int64 { return low + c.Int64N(high-low+1) }

func (c *clock) oneIn(n int) bool { return c.IntN(n) == 0 }

func pick[T any](c *clock, choices ...T) T { return choices[c.IntN(len(choices))] }
