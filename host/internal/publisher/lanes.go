package publisher

import (
	"container/list"
	"iter"
)

// lanes hold the jobs that have documents queued, in the order of their turns.
// Confirmed jobs have a lane to themselves, so that a full window holds up no
// Direct one, and is found out without looking at every job.
type lanes [2]list.List

func (s *lanes) of(j *job) *list.List {
	if j.plan.Confirmed {
		return &s[1]
	}
	return &s[0]
}

// update follows each change to j's queue. A job joins its lane at the back.
func (s *lanes) update(j *job) {
	switch {
	case len(j.queue) > 0 && j.place == nil:
		j.place = s.of(j).PushBack(j)
	case len(j.queue) == 0 && j.place != nil:
		s.of(j).Remove(j.place)
		j.place = nil
	}
}

// all yields every job. The one in hand may leave its lane.
func (s *lanes) all() iter.Seq[*job] {
	return func(yield func(*job) bool) {
		for i := range s {
			for e := s[i].Front(); e != nil; {
				j := e.Value.(*job)
				if e = e.Next(); !yield(j) {
					return
				}
			}
		}
	}
}
