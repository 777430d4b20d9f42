package rest

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/host/internal/clock"
	"github.com/solconnect/solconnect/host/internal/probe"
)

const (
	// A body up to joinedBytes goes in one write with its headers.
	joinedBytes = 16 << 10
	// A longer one goes in pieces, each with the whole timeout to itself, so that
	// a slow link is not taken for a dead one.
	pieceBytes = 1 << 20
	// earlyAnswerWait is how long a failed write waits for the refusal behind it.
	earlyAnswerWait = 250 * time.Millisecond
)

// conn is one persistent HTTP/1.1 connection, for one caller at a time.
//
// http.Transport is not used, because it cannot say whether a request left, it
// loses the case of a reply's property names, and it may dial more connections
// than it has callers. Responses are still parsed by net/http.
type conn struct {
	// socket is tcp, or TLS over it.
	socket, tcp net.Conn
	probe       *probe.Probe
	source      source
	reader      *bufio.Reader
	// head has the lines that every request on this connection shares.
	head   []byte
	buffer []byte
	// interrupt ends any read or write, now and later.
	interrupt func()

	host  int
	token string
	login []abi.Pair

	// answered is set by the first response, and spent when no more may follow.
	answered, spent bool
	idleSince       time.Time
}

func newConn(socket net.Conn, address string, login []abi.Pair) (*conn, error) {
	c := &conn{socket: socket, tcp: socket, source: source{socket: socket}, login: login}
	c.interrupt = func() { _ = socket.SetDeadline(time.Unix(1, 0)) }
	c.reader = bufio.NewReader(&c.source)
	c.head = appendHeaders([]byte(" HTTP/1.1\r\nHost: "+address+"\r\nUser-Agent: solconnect\r\n"), login)
	if secure, ok := socket.(*tls.Conn); ok {
		c.tcp = secure.NetConn()
	}
	var err error
	if c.probe, err = probe.New(c.tcp); err != nil {
		return nil, fmt.Errorf("the connection to %s: %w", address, err)
	}
	return c, nil
}

// reusable reports that the broker has not closed the connection. A write would
// succeed even if it had, and leave a document in doubt. Any session ticket came
// before the first response, so bytes beneath TLS are its goodbye.
func (c *conn) reusable() bool { return !c.spent && c.reader.Buffered() == 0 && c.probe.Silent() }

// source bounds what is read for a response's head, and can keep a copy.
type source struct {
	socket net.Conn
	left   int
	copy   *bytes.Buffer
}

var errLongHead = fmt.Errorf("the response's headers are over the limit of %d KiB", abi.MaxRESTHeadBytes>>10)

func (s *source) Read(p []byte) (int, error) {
	if s.left == 0 {
		return 0, errLongHead
	}
	n, err := s.socket.Read(p[:min(len(p), s.left)])
	s.left -= n
	if s.copy != nil {
		s.copy.Write(p[:n])
	}
	return n, err
}

func appendHeaders(b []byte, headers []abi.Pair) []byte {
	for _, h := range headers {
		b = append(append(append(append(b, h.Name...), ": "...), h.Value...), "\r\n"...)
	}
	return b
}

// answer is what came of one request.
type answer struct {
	// event is one of abi's, and cause is set unless that is RESTResponded.
	event string
	cause error

	status int
	// headers has those of a reply, or else only the broker's warnings.
	headers []abi.Pair
	body    []byte
	// login is what the request was sent with.
	login []abi.Pair
}

// watchdog breaks off an exchange that makes no progress.
type watchdog struct {
	clock clock.Clock
	bite  func()
	stop  func() bool
	fired bool
}

// allow gives the next step d, or no limit if d is 0.
func (w *watchdog) allow(d time.Duration) {
	if w.stop != nil && !w.stop() {
		w.fired = true
	}
	if w.stop = nil; d > 0 && !w.fired {
		w.stop = w.clock.AfterFunc(d, w.bite)
	}
}

// exchange posts one document. It never sends anything twice.
func (c *conn) exchange(ctx context.Context, client *Client, d *Document) answer {
	stop := context.AfterFunc(ctx, func() {
		if grace := client.Grace(context.Cause(ctx)); grace > 0 {
			client.Clock.AfterFunc(grace, c.interrupt) // the connection is spent, so it can do no harm later
		} else {
			c.interrupt()
		}
	})
	timeout := clock.Millis(client.Settings.AckTimeoutMs)
	dog := watchdog{clock: client.Clock, bite: c.interrupt}

	dog.allow(timeout)
	unsent := c.write(d, func() { dog.allow(timeout) })
	switch {
	case unsent != nil:
		dog.allow(0)
		_ = c.socket.SetReadDeadline(time.Now().Add(earlyAnswerWait))
	case d.ReplyWaitMs < 0:
		dog.allow(0)
	case d.ReplyWaitMs > 0:
		dog.allow(timeout + clock.Millis(d.ReplyWaitMs))
	}
	a := c.read(d.ReplyWaitMs != 0)
	dog.allow(0)
	cancelled := !stop()
	c.spent = c.spent || cancelled || dog.fired || unsent != nil || a.cause != nil

	switch {
	case a.cause == nil && (unsent == nil || a.status >= http.StatusMultipleChoices):
		a.event, c.answered = abi.RESTResponded, true
		return a
	case !c.answered && refusesCertificate(a.cause):
		return answer{event: abi.RESTFatal, cause: fmt.Errorf("the broker refused the TLS handshake: %w; check the client certificate in SSL_KEY_STORE", a.cause)}
	case unsent != nil:
		a = answer{event: abi.RESTUnsent, cause: fmt.Errorf("the connection failed before the whole request had left: %w", unsent)}
	case dog.fired:
		a.event = abi.RESTTimedOut
	default:
		a.event, a.cause = abi.RESTLost, fmt.Errorf("no usable response came: %w", a.cause)
	}
	if cancelled {
		a.cause = context.Cause(ctx)
	} else if dog.fired {
		a.cause = fmt.Errorf("%w (ACK_TIMEOUT_MS is %d)", client.ErrSilent, client.Settings.AckTimeoutMs)
	}
	return a
}

// refusesCertificate recognises the alert that in TLS 1.3 follows a handshake
// which the client took for complete. The server has then read no request.
func refusesCertificate(err error) bool {
	alert, ok := errors.AsType[*net.OpError](err)
	return ok && alert.Op == "remote error" && strings.Contains(alert.Err.Error(), "certificate")
}

func (c *conn) write(d *Document, progress func()) error {
	b := append(append(append(append(c.buffer[:0], d.Batch.Method...), ' '), d.Request.Path...), c.head...)
	b = appendHeaders(appendHeaders(b, d.Batch.Headers), d.Request.Headers)
	b = append(strconv.AppendInt(append(b, "Content-Length: "...), int64(len(d.Body)), 10), "\r\n\r\n"...)
	rest := d.Body
	if len(rest) <= joinedBytes {
		b, rest = append(b, rest...), nil
	}
	c.buffer = b
	_, err := c.socket.Write(b)
	for err == nil && len(rest) > 0 {
		n := min(len(rest), pieceBytes)
		if _, err = c.socket.Write(rest[:n]); err == nil {
			progress()
		}
		rest = rest[n:]
	}
	return err
}

func (c *conn) read(reply bool) (a answer) {
	var raw *bytes.Buffer
	if reply {
		raw = new(bytes.Buffer)
	}
	c.source.left, c.source.copy = abi.MaxRESTHeadBytes, raw
	response, err := http.ReadResponse(c.reader, nil)
	for err == nil && response.StatusCode < http.StatusOK {
		response, err = http.ReadResponse(c.reader, nil)
	}
	if err != nil {
		if c.source.left == 0 {
			err = errLongHead
		}
		return answer{cause: err}
	}
	c.source.left, c.source.copy = math.MaxInt, nil
	a.status, c.spent = response.StatusCode, response.Close

	limit := int64(abi.MaxRESTErrorBytes)
	if reply = reply && a.status == http.StatusOK; reply {
		a.headers, limit = asSent(response.Header, raw.String()), abi.MaxBodyBytes
	} else {
		for _, warning := range response.Header["Solace-Warning"] {
			a.headers = append(a.headers, abi.Pair{Name: "Solace-Warning", Value: warning})
		}
	}
	if response.ContentLength == 0 {
		return a
	}
	if !reply || response.ContentLength <= limit {
		a.body, err = io.ReadAll(io.LimitReader(response.Body, limit+1))
	}
	if max(int64(len(a.body)), response.ContentLength) > limit {
		err = errors.New("the reply is over the limit of 64 MiB")
	}
	// Only a reply needs its body whole: otherwise the status has said enough.
	if c.spent = c.spent || err != nil; reply {
		a.cause = err
	}
	return a
}

// asSent lists header with the names as they are spelled in raw, its source.
func asSent(header http.Header, raw string) []abi.Pair {
	var pairs []abi.Pair
	for line := range strings.Lines(raw) {
		name, _, _ := strings.Cut(line, ":")
		if key := http.CanonicalHeaderKey(name); len(header[key]) > 0 {
			pairs = append(pairs, abi.Pair{Name: name, Value: header[key][0]})
			header[key] = header[key][1:]
		}
	}
	return pairs
}
