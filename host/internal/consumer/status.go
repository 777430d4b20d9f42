package consumer

import (
	"sync"
	"time"
)

// The states of a listener.
const (
	Connecting   = "connecting"
	Listening    = "listening"
	Reconnecting = "reconnecting"
	Stopping     = "stopping"
)

// Snapshot is a listener's state and counts.
type Snapshot struct {
	State                                            string
	LastError                                        string
	LastErrorAt, LastMessageAt                       time.Time
	Received, Acknowledged, Retried, Discarded, Gaps int64
}

// Status is where a listener keeps its Snapshot.
type Status struct {
	Name string

	mu  sync.Mutex
	now Snapshot
}

// Snapshot returns the status as it stands.
func (s *Status) Snapshot() Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.now
}

func (s *Status) update(change func(*Snapshot)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.now)
}
