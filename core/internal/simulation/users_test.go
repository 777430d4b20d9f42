package simulation

import (
	"slices"

	"github.com/solconnect/solconnect/abi"
)

const ackTimeout = 30 * second

// send is a Send. Its scope ends when it returns.
type send struct {
	scope
	documents int
	returned  func(accepted bool)
}

// publisher follows publisher.Publisher, with a document as a span of time.
type publisher struct {
	connector
	conn     *conn
	progress bool
	sends    []*send
}

// newPublisher returns a publisher that calls failed if it gives up, before any
// of its Sends learns of that.
func (w *world) newPublisher(failed func()) *publisher {
	p := &publisher{connector: connector{world: w}}
	p.connected = p.adopt
	p.gaveUp = func() { failed(); p.stop() }
	p.after(0, &p.life, func() { p.pursue(abi.RetryStep{Event: abi.RetryStart}, nil) })
	return p
}

func (p *publisher) adopt(c *conn) {
	p.conn, p.progress = c, false
	c.lost = func(event string) {
		p.conn = nil
		p.pursue(abi.RetryStep{Event: event, Progress: p.progress}, nil)
	}
	for _, s := range p.sends {
		p.carry(s)
	}
}

func (p *publisher) submit(s *send) {
	if p.sends = append(p.sends, s); p.conn != nil {
		p.carry(s)
	}
}

func (p *publisher) carry(s *send) {
	c := p.conn
	if state := p.brokers[c.host]; state == stalling || state == silent {
		p.after(ackTimeout, &c.scope, func() { p.cut(c, abi.RetryStalled) })
		return
	}
	p.after(p.between(1, 1500), &c.scope, func() {
		p.progress = true
		if s.documents--; s.documents > 0 && !s.ended {
			p.carry(s)
		} else {
			p.finish(s, true)
		}
	})
}

func (p *publisher) finish(s *send, accepted bool) {
	if !s.ended {
		s.end()
		p.sends = slices.DeleteFunc(p.sends, func(other *send) bool { return other == s })
		// Its caller wakes later, perhaps after the next Send has begun.
		p.after(p.between(0, 2), nil, func() { s.returned(accepted) })
	}
}

func (p *publisher) stop() {
	p.life.end()
	p.close(p.conn)
	for len(p.sends) > 0 {
		p.finish(p.sends[0], false)
	}
}

// shared follows sessions.Session.
type shared struct {
	*world
	key       int
	state     abi.SessionState
	publisher *publisher
	users     int
	idleSince int64
	timer     *scope
}

func (w *world) acquire(key int) *shared {
	s := w.sessions[key]
	if s == nil {
		s = &shared{world: w, key: key}
	}
	if s.users == 0 {
		s.step(abi.SessionStep{Event: abi.SessionAcquire, TTLSecs: w.ttl / second})
	}
	s.users++
	return s
}

func (s *shared) release() {
	if s.users--; s.users == 0 {
		s.idleSince = s.now
		s.tell(abi.SessionRelease)
	}
}

func (s *shared) tell(event string) {
	if s.state.Open {
		s.step(abi.SessionStep{Event: event, Generation: s.state.Generation})
	}
}

func (s *shared) step(in abi.SessionStep) {
	in.State, in.NowMs = s.state, s.now
	out := must(s.core.session(&in))
	s.state = out.State
	for _, command := range out.Commands {
		s.note("session", in.Event, command, s.key)
		switch command {
		case abi.SessionOpen:
			s.sessions[s.key], s.publisher = s, s.newPublisher(func() { s.tell(abi.SessionFailed) })
		case abi.SessionClose:
			s.judgeClose(in.Event)
			s.sessions[s.key] = nil
			s.publisher.stop()
		case abi.SessionStartTimer:
			s.cancelTimer()
			s.timer = &scope{}
			s.after(s.state.CloseAtMs-s.now, s.timer, func() { s.tell(abi.SessionTick) })
		case abi.SessionCancelTimer:
			s.cancelTimer()
		}
	}
}

// cancelTimer is sometimes too late, as it is for a timer that has fired and is
// waiting for the lock.
func (s *shared) cancelTimer() {
	if s.timer.end(); s.timer != nil && s.oneIn(4) {
		s.after(s.between(0, 2), nil, func() { s.tell(abi.SessionTick) })
	}
	s.timer = nil
}

func (s *shared) judgeClose(event string) {
	switch idle := s.now - s.idleSince; {
	case event == abi.SessionFailed, event == abi.SessionShutdown:
	case s.users > 0:
		s.violate(noCloseUnderClaim, "session %d closes with %d Sends running", s.key, s.users)
	case idle < s.ttl:
		s.violate(noCloseUnderClaim, "session %d closes after %d ms idle, within its TTL", s.key, idle)
	case idle > s.ttl:
		s.violate(noLeak, "session %d closes after %d ms idle, past its TTL", s.key, idle)
	}
}

// send follows Connection.Send. A key below 0 does not share, and with patience
// above 0 the caller leaves after that long.
func (w *world) send(key int, patience int64, returned func(accepted bool)) {
	var p *publisher
	var leave func()
	if key < 0 {
		p = w.newPublisher(func() {})
		leave = p.stop
		w.exclusive = append(w.exclusive, p)
	} else {
		session := w.acquire(key)
		p, leave = session.publisher, session.release
	}
	w.sending++
	s := &send{documents: pick(w.clock, 1, 1, 3, 10), returned: func(accepted bool) {
		w.note("send", accepted)
		w.sending--
		leave()
		returned(accepted)
	}}
	if p.submit(s); patience > 0 {
		w.after(patience, &s.scope, func() { p.finish(s, false) })
	}
}

// listen starts a Listen, which its application starts again if it never connects.
func (w *world) listen() {
	var current *conn
	c := &connector{world: w, listener: true}
	c.connected = func(opened *conn) {
		current = opened
		opened.lost = func(event string) { c.pursue(abi.RetryStep{Event: event, Progress: w.oneIn(2)}, nil) }
	}
	c.gaveUp = func() {
		if current != nil {
			w.violate(recovers, "a running listener gives up")
		}
		w.after(10*second, &c.life, w.listen)
	}
	w.listening = func() bool { return current != nil && !current.ended }
	w.stopListening = func() { c.life.end(); w.close(current) }
	c.pursue(abi.RetryStep{Event: abi.RetryStart}, nil)
}
