package amqpconn

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
)

const (
	// maxFrameBytes is the largest frame that the broker is allowed to send.
	maxFrameBytes = 1 << 20
	// maxTransferFields is several times what a transfer needs ahead of its payload.
	maxTransferFields = 512
	// maxEchoes is how many requests for an echo may wait inside go-amqp.
	maxEchoes = 16
)

// Verdict is the broker's word on a delivery.
type Verdict struct {
	Accepted bool
	// Err says how it was refused. With neither, it was settled with no outcome.
	Err error
}

// Observer is told what the broker says about sending links, in the order in
// which it was said. go-amqp's receipts cannot give that order: once a link has
// ended, they choose at random between an outcome and the link's error.
//
// It is called by the connection's reader, and must not block.
type Observer interface {
	Settled(first, last uint32, v Verdict)
	Detached(link string, reason *Refusal)
	// Flowed means that there may be credit to use, or frames to Flush.
	Flowed()
}

// peerLink is the broker's end of a link.
type peerLink struct {
	name     string
	receives bool
	// copies means that the broker agreed to leave the messages on its queue.
	copies bool
	// refused means that the broker attached it only to detach it with a reason.
	refused  bool
	detached atomic.Bool
	arriving *inbound
}

// guard reads each frame before go-amqp does. It stops those that would make
// go-amqp panic, spin or grow without bound, and notes what go-amqp discards.
//
// go-amqp queues all that it reads, even while it is stuck in a write. So it is
// given only frames that we asked for, and a few echoes.
type guard struct {
	observer atomic.Pointer[Observer]
	outbox   *outbox
	// credit counts the messages that the broker may still send, on all links.
	credit atomic.Int64
	// asked counts our requests that the broker may still answer with an attach.
	asked atomic.Int64
	// echoes counts the requests for an echo that go-amqp has yet to answer.
	echoes atomic.Int32
	// parting is set once we have asked to end the session.
	parting atomic.Bool
	// Only the reader uses these. greeted is false while a protocol header is due.
	greeted, opened, begun bool

	mu    sync.Mutex
	links map[uint32]*peerLink
}

// layouts has the classes of the fields that the guard acts on, so that it never
// believes a frame that go-amqp then refuses.
var layouts = [256]string{
	codeOpen: "..u", codeBegin: ".UUU", codeAttach: "SUB.y.....l",
	codeFlow: "UUUUuuuubb", codeTransfer: "Uuxubby.bb", codeDisposition: "BUub", codeDetach: "Ub", codeSASLOutcome: "Y",
}

// farewell is a frame that is sound, but ends the connection's use.
type farewell struct{ error }

// errWithheld is a sound frame that go-amqp has no use for.
var errWithheld = errors.New("the frame is not for go-amqp")

// inspect checks the body of one frame.
func (g *guard) inspect(body []byte) error {
	performative, payload, _ := cut(body)
	var f fields
	code := f.read(performative)
	if code == 0 || !performative.sound() || !f.are(layouts[code]) {
		return violation("it sent a malformed frame")
	}
	if !g.inTurn(code) {
		return violation("it sent a frame out of turn, with the descriptor %#x", code)
	}
	switch code {
	case codeSASLOutcome:
		g.greeted = false
		return saslOutcome(f[0].uint())
	case codeOpen:
		if size := f[2].uint(); size > 0 && size < 512 {
			return violation("it asks for frames of %d bytes, and the least is 512", size)
		}
		return g.outbox.incoming(code, &f, "")
	case codeBegin:
		return g.outbox.incoming(code, &f, "")
	case codeDisposition:
		return g.disposition(&f)
	case codeAttach:
		return g.attach(&f)
	case codeFlow:
		return g.flow(&f)
	case codeTransfer:
		if len(performative) > maxTransferFields {
			return violation("it sent a transfer with %d bytes of fields", len(performative))
		}
		return g.transfer(&f, payload)
	case codeDetach:
		return g.detach(&f)
	case codeEnd:
		if g.parting.Load() && f[0].null() {
			return farewell{errClosed}
		}
		return farewell{Because("the broker ended the session", f[0].refusal())}
	case codeClose:
		return farewell{Because("the broker closed the connection", f[0].refusal())}
	}
	return nil
}

// inTurn follows the order of SASL, open, begin and the session's frames.
func (g *guard) inTurn(code byte) (ok bool) {
	switch {
	case code == codeClose:
		return true
	case code == codeOpen:
		ok, g.opened = !g.opened, true
	case code == codeBegin:
		ok, g.begun = g.opened && !g.begun, true
	case code == codeAttach:
		ok = g.begun && g.asked.Add(-1) >= 0
	case code > codeAttach && code <= codeEnd:
		ok = g.begun
	default:
		ok = !g.opened
	}
	return ok
}

// saslOutcome leaves out the broker's own text, which could quote a secret.
func saslOutcome(code uint32) error {
	switch code {
	case 0:
		return nil
	case 1:
		return ErrLoginRefused
	}
	return fmt.Errorf("the broker could not check the login (SASL outcome %d)", code)
}

func (g *guard) link(handle value) *peerLink {
	if handle.null() {
		return nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.links[handle.uint()]
}

func (g *guard) attach(f *fields) error {
	var source fields
	source.read(f[5])
	g.mu.Lock()
	defer g.mu.Unlock()
	if f[0].text() == "" {
		return violation("it attached a link without a name")
	}
	l := &peerLink{name: f[0].text(), receives: f[2].bool(), copies: source[6].text() == "copy", refused: f[5].null()}
	l.arriving = newInbound(f[10])
	for handle, other := range g.links {
		if handle == f[1].uint() || other.name == l.name {
			return violation("it attached a link with a name or handle that is in use")
		}
	}
	g.links[f[1].uint()] = l
	if mode := f[4]; !l.receives && !mode.null() {
		// It is for the receiver to choose rcv-settle-mode, but go-amqp would adopt the
		// sender's wish for "second", and wait for an answer to each acknowledgement.
		mode[1] = 0
	}
	return nil
}

func (g *guard) detach(f *fields) error {
	g.mu.Lock()
	l := g.links[f[0].uint()]
	delete(g.links, f[0].uint())
	g.mu.Unlock()
	if l != nil {
		l.detached.Store(true)
	}
	switch o := g.observer.Load(); {
	case l == nil:
		return violation("it detached a link that was not attached")
	case l.receives && o != nil:
		(*o).Detached(l.name, f[2].refusal())
	case !l.receives && !l.refused && !f[1].bool():
		// go-amqp would answer by closing the link, which deletes a durable endpoint.
		return Because("the broker detached the link", f[2].refusal())
	}
	return nil
}

// named returns the broker's end of a link, or nil once that is detached.
func (g *guard) named(name string) *peerLink {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, l := range g.links {
		if l.name == name {
			return l
		}
	}
	return nil
}

func (g *guard) flow(f *fields) error {
	var sending string
	switch l := g.link(f[4]); {
	case l == nil && !f[4].null():
		return violation("it sent a flow frame for a link that is not attached")
	case l != nil && l.receives && f[6].null():
		return violation("it sent a flow frame without link-credit")
	case l != nil && l.receives:
		sending = l.name
	}
	if err := g.outbox.incoming(codeFlow, f, sending); err != nil {
		return err
	}
	if o := g.observer.Load(); o != nil {
		(*o).Flowed()
	}
	if echo := f[9].bool(); echo && sending == "" && g.echoes.Load() < maxEchoes {
		g.echoes.Add(1)
		return nil
	}
	return errWithheld
}

// wrote is told of each frame that go-amqp writes.
func (g *guard) wrote(frame []byte) {
	if g.echoes.Load() > 0 && len(frame) > frameHeaderBytes {
		if code, _ := value(frame[frameHeaderBytes:]).described(); code == codeFlow {
			g.echoes.Add(-1)
		}
	}
}

func (g *guard) disposition(f *fields) error {
	if !f[0].bool() {
		return errWithheld // about what the broker sent, which we settle without its word
	}
	first, last := f[1].uint(), f[1].uint()
	if !f[2].null() {
		last = f[2].uint()
	}
	var state fields
	var v Verdict
	switch state.read(f[4]) {
	case codeAccepted:
		v.Accepted = true
	case codeRejected:
		v.Err = Because("the broker rejected it", state[0].refusal())
	case codeReleased:
		v.Err = errors.New("the broker released it without storing it; the destination may not exist")
	case codeModified:
		v.Err = errors.New("the broker gave it back as modified, without storing it")
	default:
		if !f[3].bool() {
			return errWithheld // it has no outcome yet
		}
	}
	if err := g.outbox.settle(first, last, f[3].bool()); err != nil {
		return err
	}
	if o := g.observer.Load(); o != nil {
		if (*o).Settled(first, last, v); !f[3].bool() {
			(*o).Flowed()
		}
	}
	return errWithheld
}

func (g *guard) transfer(f *fields, payload []byte) error {
	l := g.link(f[0])
	if l == nil || l.receives {
		return violation("it sent a message on a link that is not for that")
	}
	if err := g.outbox.incoming(codeTransfer, f, ""); err != nil {
		return err
	}
	if l.arriving.frames == 0 && g.credit.Add(-1) < 0 {
		return violation("it sent more messages than it was given credit for")
	}
	return l.arriving.transfer(f, payload)
}
