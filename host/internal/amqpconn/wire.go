package amqpconn

import (
	"bufio"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"time"
)

const (
	frameHeaderBytes = 8
	readBufferBytes  = 32 << 10
	// lastWords is how long a connection that has ended may still take to write.
	lastWords = time.Second
)

// wire is the net.Conn that go-amqp is given. It hands over only whole frames
// that the guard has passed, gathers writes, and is the first to know when the
// connection is over, and why.
type wire struct {
	net.Conn
	guard  guard
	out    gatherer
	outbox outbox

	// Only go-amqp's reader uses these.
	in *bufio.Reader
	// passed counts the bytes at the front of in that the guard has passed.
	passed int
	// withheld counts those behind them that go-amqp is not to see.
	withheld int
	// large is the rest of a passed frame that did not fit in in.
	large []byte
	// idle is how long the broker may be silent, or zero for no limit.
	idle time.Duration

	ending sync.Once
	done   chan struct{}
	cause  error
}

func newWire(socket net.Conn, writeTimeout time.Duration) *wire {
	w := &wire{Conn: socket, done: make(chan struct{})}
	w.guard.links = map[uint32]*peerLink{}
	w.guard.outbox, w.outbox.links = &w.outbox, map[string]*credit{}
	w.in = bufio.NewReaderSize(socket, readBufferBytes)
	w.out.init(w, writeTimeout)
	return w
}

// end records the first cause, and cuts short any write that is stuck.
func (w *wire) end(cause error) {
	w.ending.Do(func() {
		w.cause = cause
		close(w.done)
		_ = w.Conn.SetWriteDeadline(time.Now().Add(lastWords))
	})
}

// err is why the connection ended, or nil if it has not.
func (w *wire) err() error {
	select {
	case <-w.done:
		return w.cause
	default:
		return nil
	}
}

// linger ends a connection that cannot be written to, after a moment in which
// the reader may find the broker's last confirmations and its reason.
func (w *wire) linger(cause error) {
	select {
	case <-w.done:
	case <-time.After(lastWords / 10):
	}
	w.cut(cause)
}

// cut ends the connection at once, without even TLS's closing alert.
func (w *wire) cut(cause error) {
	w.end(cause)
	if secured, ok := w.Conn.(*tls.Conn); ok {
		_ = secured.NetConn().Close()
	}
	_ = w.Conn.Close()
}

// Close is called by go-amqp. If nothing ended the connection before, go-amqp
// could not make sense of a frame.
func (w *wire) Close() error {
	w.end(errUnreadable)
	w.out.timer.Stop()
	_ = w.Conn.Close() // it may be cut already, and the cause is known
	return nil
}

func (w *wire) Write(frame []byte) (int, error) {
	w.guard.wrote(frame)
	if _, err := w.out.write(frame); err != nil {
		return 0, err
	}
	return len(frame), nil
}

// SetWriteDeadline does nothing: the gatherer sets one for each real write.
func (w *wire) SetWriteDeadline(time.Time) error { return nil }

// SetReadDeadline sets the time allowed for each frame, since go-amqp does not
// see them all.
func (w *wire) SetReadDeadline(t time.Time) error {
	if w.idle = 0; !t.IsZero() {
		w.idle = max(time.Until(t), 1)
	}
	return nil
}

func (w *wire) Read(p []byte) (int, error) {
	for w.passed == 0 && len(w.large) == 0 {
		if err := w.admit(); err != nil {
			w.cut(explain(err))
			return 0, w.cause
		}
	}
	if len(w.large) > 0 {
		n := copy(p, w.large)
		if w.large = w.large[n:]; len(w.large) == 0 {
			w.large = nil
		}
		return n, nil
	}
	n, err := w.in.Read(p[:min(len(p), w.passed)])
	w.passed -= n
	return n, err
}

// admit waits for the next frame and has the guard inspect it, along with the
// whole frames that arrived behind it.
func (w *wire) admit() error {
	_, _ = w.in.Discard(w.withheld) // they are in the buffer
	w.withheld = 0
	var deadline time.Time
	if w.idle > 0 {
		deadline = time.Now().Add(w.idle)
	}
	if err := w.Conn.SetReadDeadline(deadline); err != nil {
		return err
	}
	header, err := w.in.Peek(frameHeaderBytes)
	if err != nil {
		return err
	}
	if !w.guard.greeted {
		if string(header[:4]) != "AMQP" {
			return fmt.Errorf("the service answered %q, so it does not speak AMQP 1.0 in this form; check the port and the scheme", header)
		}
		w.guard.greeted, w.passed = true, frameHeaderBytes
		return nil
	}
	size := int(binary.BigEndian.Uint32(header))
	if size < frameHeaderBytes || size > maxFrameBytes {
		return violation("it sent a frame of %d bytes, and the limit is %d", uint32(size), maxFrameBytes)
	}
	if size > readBufferBytes {
		frame := make([]byte, size)
		if _, err := io.ReadFull(w.in, frame); err != nil {
			return err
		}
		pass, err := w.check(frame)
		if pass {
			w.large = frame
		}
		return err
	}
	if _, err := w.in.Peek(size); err != nil {
		return err
	}
	buffered, _ := w.in.Peek(w.in.Buffered())
	for size >= frameHeaderBytes && size <= len(buffered) {
		switch pass, err := w.check(buffered[:size]); {
		case err != nil:
			return err
		case pass:
			w.passed += size
		case w.passed > 0:
			w.withheld = size
			return nil
		default:
			_, _ = w.in.Discard(size) // as above
		}
		if buffered = buffered[size:]; len(buffered) < frameHeaderBytes {
			break
		}
		size = int(binary.BigEndian.Uint32(buffered))
	}
	return nil
}

// check reports whether go-amqp is to be given frame.
func (w *wire) check(frame []byte) (pass bool, _ error) {
	if len(frame) == frameHeaderBytes {
		return true, nil // a keep-alive
	}
	// go-amqp ignores the data offset, so the guard must look where go-amqp will.
	err := w.guard.inspect(frame[frameHeaderBytes:])
	if bye, ok := err.(farewell); ok { //nolint:errorlint // inspect never wraps one
		w.end(bye.error)
		return true, nil
	}
	if err == errWithheld { //nolint:errorlint // nor this
		return false, nil
	}
	return err == nil, err
}

func explain(err error) error {
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return errors.New("the broker sent nothing, not even a keep-alive, for keepAliveIntervalInMillis times keepAliveLimit")
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the broker's end of the connection was closed")
	}
	return err
}
