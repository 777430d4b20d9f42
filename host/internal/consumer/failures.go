package consumer

import (
	"hash/maphash"
	"sync"
)

// maxFailures bounds the counts of messages that never came back to this listener.
const maxFailures = 100_000

var identitySeed = maphash.MakeSeed()

// identify returns what stays the same over the deliveries of a message, or 0 if
// it has no ID and so cannot be told from another with the same body.
func identify(messageID string, body []byte) uint64 {
	if messageID == "" {
		return 0
	}
	return maphash.Comparable(identitySeed, [2]uint64{maphash.String(identitySeed, messageID), maphash.Bytes(identitySeed, body)})
}

// failures counts how often each message has failed. Some brokers only mark a
// message as redelivered, and by their count it would never run out of attempts.
type failures struct {
	mu     sync.Mutex
	counts map[uint64]int64
}

// add counts a failure, and returns how many came before it.
func (f *failures) add(identity uint64) int64 {
	if identity == 0 {
		return 0
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.counts == nil || len(f.counts) >= maxFailures {
		f.counts = map[uint64]int64{}
	}
	f.counts[identity]++
	return f.counts[identity] - 1
}

func (f *failures) forget(identity uint64) {
	if identity == 0 {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.counts, identity)
}
