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
	// flushDelay is the longest that an acknowledgement waits for company.
	flushDelay = time.Millisecond
	// Each piece of a write gets the whole timeout, so that a large message on a
	// slow line is not taken for a stall.
	pieceBytes = 256 << 10
	// maxKeptBytes is the largest buffer that is kept for the next write.
	maxKeptBytes = 4 << 20
)

// gatherer writes to the socket: all that the outbox has staged in one write, and
// go-amqp's frames behind whatever was staged before them.
type gatherer struct {
	wire    *wire
	timeout time.Duration
	timer   *time.Timer
	armed   atomic.Bool

	// mu is held while writing to the socket, which the timeout bounds.
	mu sync.Mutex
	// spare takes turns with the outbox's buffer.
	spare []byte
	err   error
}

func (g *gatherer) init(w *wire, timeout time.Duration) {
	g.wire, g.timeout = w, timeout
	g.timer = time.AfterFunc(time.Hour, func() {
		g.armed.Store(false)
		_, _ = g.write(nil) // a failure ends the connection
	})
	g.timer.Stop()
}

// write sends what is staged and then frame, which is go-amqp's, if there is one.
// It reports whether part of a message still waits for the broker's window.
func (g *gatherer) write(frame []byte) (backlogged bool, _ error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	staged, frame, fault := g.wire.outbox.take(g.spare, frame)
	if fault != nil {
		g.wire.end(fault)
	}
	staged = append(staged, frame...)
	g.send(staged)
	if g.spare = staged; cap(staged) > maxKeptBytes {
		g.spare = nil
	}
	return g.wire.outbox.backlogged(), g.err
}

func (g *gatherer) flushSoon() {
	if !g.armed.Swap(true) {
		g.timer.Reset(flushDelay)
	}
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
