// Package probe asks whether anything has arrived on an idle socket, without
// waiting and without taking a byte. Deadlines do not affect it.
package probe

import (
	"fmt"
	"net"
	"syscall"
)

// Probe watches one socket. It serves one caller at a time.
type Probe struct {
	raw syscall.RawConn
	// poll sets pending. It is made once, so that a check allocates nothing.
	poll    func(fd uintptr)
	pending bool
}

// New returns a Probe of conn, which must be a socket and not a layer over one.
func New(conn net.Conn) (*Probe, error) {
	socket, ok := conn.(syscall.Conn)
	if !ok {
		return nil, fmt.Errorf("cannot probe a %T, which is not a socket", conn)
	}
	raw, err := socket.SyscallConn()
	p := &Probe{raw: raw}
	p.poll = func(fd uintptr) { p.pending = readable(fd) }
	return p, err
}

// Silent reports that a read would wait: the socket is open, and no bytes, end
// of stream or error have arrived. Beneath TLS, bytes may be only a session ticket.
func (p *Probe) Silent() bool { return p.raw.Control(p.poll) == nil && !p.pending }
