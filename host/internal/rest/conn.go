package rest

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/solconnect/solconnect/abi"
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

func appendHeaders(b []byte, headers []abi.Pair) []byte {
	for _, h := range headers {
		b = append(append(append(append(b, h.Name...), ": "...), h.Value...), "\r\n"...)
	}
	return b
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
