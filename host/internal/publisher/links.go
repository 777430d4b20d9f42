package publisher

import (
	"slices"
	"strconv"
	"time"

	"github.com/Azure/go-amqp"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/host/internal/amqpconn"
	"github.com/solconnect/solconnect/host/internal/monitor"
)

// maxLinks bounds the links of a connection, however many destinations it serves.
const maxLinks = 32

// route is what a link carries. Its address is empty for an anonymous link, on
// which each message names its own destination.
type route struct {
	address   string
	confirmed bool
}

type link struct {
	route
	name   string
	sender *amqpconn.Sender
	// lastUse orders links for eviction.
	lastUse uint64
	// carried means that a message has been sent on it.
	carried bool
	// distrusted means that the latest verdict was not "accepted". The broker may
	// yet close the link over that message.
	distrusted bool
	// starved is the document that has been next since starvedAt, with no credit to send it.
	starved   *Document
	starvedAt time.Time
	// closed is set, with reason, as soon as the broker's detach is read.
	closed bool
	reason *amqpconn.Refusal
	// refusal stays in the table in the link's place, to fail one document.
	refusal error
}

func (k *link) starving() bool { return k.starved != nil && !k.starved.reported }

// links are the sending links of one connection.
type links struct {
	byRoute map[route]*link
	byName  map[string]*link
	// closed are those whose documents have yet to be dealt with.
	closed []*link
	// addressed is set once the broker has refused an anonymous link.
	addressed bool
	uses      uint64
}

func (t *links) route(d *Document) route {
	if t.addressed {
		return route{address: d.Fields.To, confirmed: d.job.plan.Confirmed}
	}
	return route{confirmed: d.job.plan.Confirmed}
}

func (t *links) touch(k *link) {
	t.uses++
	k.lastUse = t.uses
}

func (t *links) remove(k *link) {
	delete(t.byRoute, k.route)
	delete(t.byName, k.name)
}

// refuse notes that the broker will not have k.
func (t *links) refuse(k *link, err error) {
	t.remove(k)
	if k.address == "" {
		t.addressed = true
		return
	}
	t.byRoute[k.route] = &link{route: k.route, refusal: err}
}

// attach makes a link for r, or room for one. It is called with the lock held,
// and releases it. False means that it must wait for settlements.
func (l *line) attach(r route) bool {
	if len(l.links.byRoute) >= maxLinks {
		return l.evict()
	}
	l.mu.Unlock()
	mode := amqp.SenderSettleModeSettled
	if r.confirmed {
		mode = amqp.SenderSettleModeUnsettled
	}
	k, err := l.tryAttach(r, &mode)
	if err != nil && amqpconn.AsRefusal(err) == nil && l.conn.Err() == nil {
		// go-amqp fails the attach if the broker answers with another mode.
		k, err = l.tryAttach(r, nil)
	}
	if err == nil || l.conn.Err() != nil {
		return true
	}
	if refusal := amqpconn.AsRefusal(err); refusal != nil {
		err = amqpconn.Because("the broker refused the link", refusal)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.links.refuse(k, err)
	return true
}

func (l *line) tryAttach(r route, mode *amqp.SenderSettleMode) (*link, error) {
	// The link is listed first, because its detach may follow hard on its attach.
	k := &link{route: r}
	l.mu.Lock()
	l.links.touch(k)
	k.name = "send-" + strconv.FormatUint(k.lastUse, 10)
	l.links.byName[k.name] = k
	l.mu.Unlock()

	sender, err := l.conn.NewSender(k.name, r.address, mode)

	l.mu.Lock()
	defer l.mu.Unlock()
	if err != nil {
		l.links.remove(k)
		return k, err
	}
	k.sender, l.links.byRoute[r] = sender, k
	return k, nil
}

// evict closes the link that has gone longest without use, once it has nothing
// in flight. It is called with the lock held, and releases it.
func (l *line) evict() bool {
	var oldest *link
	for _, k := range l.links.byRoute {
		if oldest == nil || k.lastUse < oldest.lastUse {
			oldest = k
		}
	}
	if l.latest != nil || slices.ContainsFunc(l.flights, func(d *Document) bool { return d.link == oldest && !d.expired }) {
		l.waiting = true
		l.mu.Unlock()
		return false
	}
	l.mu.Unlock()
	l.flush()
	l.mu.Lock()
	if oldest.closed || l.conn.Err() != nil {
		l.mu.Unlock()
		return true
	}
	l.recall(func(d *Document) bool { return d.link == oldest })
	l.links.remove(oldest)
	l.mu.Unlock()
	if oldest.sender != nil {
		oldest.sender.Close()
	}
	return true
}

// Detached implements amqpconn.Observer.
func (l *line) Detached(name string, reason *amqpconn.Refusal) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if k := l.links.byName[name]; k != nil {
		k.closed, k.reason = true, reason
		l.links.closed = append(l.links.closed, k)
		signal(l.work)
	}
}

// reap deals with the links that the broker has closed, and their documents.
func (l *line) reap() {
	l.mu.Lock()
	var reasons []error
	for _, k := range l.links.closed {
		if l.links.byName[k.name] != k {
			continue // its attach failed
		}
		cause := amqpconn.Because("the broker closed the link", k.reason)
		if k.carried {
			l.links.remove(k)
			reasons = append(reasons, cause)
		} else {
			l.links.refuse(k, cause)
		}
		l.requeue(l.recall(func(d *Document) bool { return d.link == k }), abi.FateLinkClosed, cause)
	}
	closed := l.links.closed
	l.links.closed = nil
	l.mu.Unlock()
	for _, k := range closed {
		if k.sender != nil {
			k.sender.AwaitAnswer()
		}
	}
	for _, cause := range reasons {
		l.connector.Emit(monitor.LinkClosed, l.conn.Broker, cause)
	}
}
