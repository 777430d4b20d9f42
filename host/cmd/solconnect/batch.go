package main

import (
	"sync"
	"time"

	"github.com/solconnect/solconnect/host"
)

const (
	// A batch leaves early when input has been quiet for pause, or at the latest
	// maxWait after its first document.
	pause   = 50 * time.Millisecond
	maxWait = time.Second
)

// batch is the documents of one Send.
type batch struct {
	// origins, messages and results have an entry for each document. One that
	// could not be read has its result from the start.
	origins  []origin
	messages []host.Message
	results  []host.Result
	size     int
	// done is closed when every result is known.
	done chan struct{}
}

// batchLimits say when a batch is full.
type batchLimits struct {
	// bytes is no limit at 0.
	documents, bytes int
	// onPause lets a batch leave before it is full.
	onPause bool
}

// batcher gathers documents into batches. Its reader may be stuck in a read that
// nothing can cancel, so a pause or a stop is carried out by another goroutine.
type batcher struct {
	limits batchLimits
	// emit is called in input order, and holds back the reader while it blocks.
	emit func(*batch)

	mu      sync.Mutex // held during emit
	current *batch
	// lastSize is the best guess at the next batch's.
	lastSize int
	stopped  bool
	// timer looks at current every pause. It saw seen documents last time, and
	// has looked ticks times.
	timer       *time.Timer
	seen, ticks int
}

// add reports false, and drops the document, once the batcher has stopped.
func (b *batcher) add(doc document) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.stopped {
		return false
	}
	if b.current == nil {
		b.begin()
	}
	c := b.current
	var result host.Result
	if doc.err != nil {
		result = host.Result{Outcome: host.NotSent, Err: doc.err}
	}
	c.origins, c.messages, c.results = append(c.origins, doc.origin), append(c.messages, doc.message), append(c.results, result)
	if c.size += doc.size; b.limits.bytes > 0 && c.size >= b.limits.bytes || len(c.messages) >= b.limits.documents {
		b.flush()
	}
	return true
}

func (b *batcher) begin() {
	c := &batch{
		origins: make([]origin, 0, b.lastSize), messages: make([]host.Message, 0, b.lastSize), results: make([]host.Result, 0, b.lastSize),
		done: make(chan struct{}),
	}
	b.current, b.seen, b.ticks = c, 1, 0
	if b.limits.onPause {
		b.timer = time.AfterFunc(pause, func() { b.tick(c) })
	}
}

func (b *batcher) tick(c *batch) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.current != c {
		return
	}
	if b.ticks++; len(c.messages) == b.seen || b.ticks >= int(maxWait/pause) {
		b.flush()
		return
	}
	b.seen = len(c.messages)
	b.timer.Reset(pause)
}

func (b *batcher) flush() {
	if b.timer != nil {
		b.timer.Stop()
	}
	if c := b.current; c != nil {
		b.current, b.lastSize = nil, len(c.messages)
		b.emit(c)
	}
}

// stop emits what is in hand. Nothing is emitted after it returns.
func (b *batcher) stop() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.stopped = true
	b.flush()
}
