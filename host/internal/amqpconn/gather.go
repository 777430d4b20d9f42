package amqpconn

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

const (
	gatherBytes  = 64 << 10
	gatherFrames = 64
	// gatherDelay is the longest that a frame waits for company.
	gatherDelay = time.Millisecond
	// Each piece of a write gets the whole timeout, so that a large message on a
	// slow line is not taken for a stall.
	pieceBytes = 256 << 10
	// maxKeptBytes is the largest buffer that is kept for the next write.
	maxKeptBytes = 4 << 20
)

// gatherer writes to the socket. It joins go-amqp's frames into fewer writes,
// since one for each frame is about half of go-amqp's cost.
type gatherer struct {
	wire    *wire
	timeout time.Duration
	// holding says that more frames are about to follow.
	holding atomic.Bool

	// mu is held while writing to the socket, which the timeout bounds.
	mu     sync.Mutex
	buffer []byte
	// spare takes turns with the outbox's buffer.
	spare   []byte
	frames  int
	lastAdd time.Time
	timer   *time.Timer
	armed   bool
	err     error
	// The writer may be waiting for an answer to the very frames that are held. So batch halves whenever the timer finds
	// the writer waiting, and doubles again after a run of full batches.
	batch, fullBatches int
}

func (g *gatherer) init(w *wire, timeout time.Duration) {
	g.wire, g.timeout, g.batch = w, timeout, gatherFrames
	g.timer = time.AfterFunc(time.Hour, g.overdue)
	g.timer.Stop()
}

func (g *gatherer) write(frame []byte) (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	n := len(frame)
	frame = g.precede(frame)
	switch {
	case len(frame) >= gatherBytes || len(g.buffer) == 0 && !g.holding.Load():
		g.drain()
		g.send(frame)
	case !g.holding.Load() || len(g.buffer)+len(frame) >= gatherBytes:
		g.buffer = append(g.buffer, frame...)
		g.drain()
	default:
		g.gather(frame)
	}
	if g.err != nil {
		return 0, g.err
	}
	return n, nil
}

// precede writes the outbox's frames, and returns go-amqp's frame, if there is
// one, as it must follow them.
func (g *gatherer) precede(frame []byte) []byte {
	staged, frame, fault := g.wire.outbox.take(g.spare, frame)
	if fault != nil {
		g.wire.end(fault)
	}
	if len(staged) > 0 {
		g.drain()
		g.send(staged)
	}
	if g.spare = staged; cap(staged) > maxKeptBytes {
		g.spare = nil
	}
	return frame
}

func (g *gatherer) gather(frame []byte) {
	g.buffer = append(g.buffer, frame...)
	if g.frames++; g.frames >= g.batch {
		if g.fullBatches++; g.fullBatches%64 == 0 {
			g.batch = min(2*g.batch, gatherFrames)
		}
		g.drain()
		return
	}
	g.lastAdd = time.Now()
	if !g.armed {
		g.armed = true
		g.timer.Reset(gatherDelay)
	}
}

func (g *gatherer) overdue() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.armed = false
	if g.frames > 0 && time.Since(g.lastAdd) > gatherDelay/2 {
		g.batch, g.fullBatches = max(min(g.batch, g.frames+1)/2, 1), 0
	}
	g.drain()
}

// flush writes what is held, and stops holding.
func (g *gatherer) flush() (backlogged bool, _ error) {
	g.holding.Store(false)
	g.mu.Lock()
	defer g.mu.Unlock()
	g.precede(nil)
	g.drain()
	return g.wire.outbox.backlogged(), g.err
}

func (g *gatherer) stop() {
	_, _ = g.flush() // whoever cares has flushed already
	g.timer.Stop()
}

func (g *gatherer) drain() {
	g.send(g.buffer)
	g.buffer, g.frames = g.buffer[:0], 0
}

func (g *gatherer) send(b []byte) {
	for len(b) > 0 && g.err == nil {
		timeout := g.timeout
		if g.wire.err() != nil {
			timeout = lastWords
		}
		n := min(len(b), pieceBytes)
		if g.err = g.wire.Conn.SetWriteDeadline(time.Now().Add(timeout)); g.err == nil {
			_, g.err = g.wire.Conn.Write(b[:n])
		}
		b = b[n:]
		if errors.Is(g.err, os.ErrDeadlineExceeded) {
			g.err = fmt.Errorf("%w: it read nothing for %v (ACK_TIMEOUT_MS)", ErrStalled, g.timeout)
		}
		if g.err != nil {
			g.wire.linger(g.err)
		}
	}
}
