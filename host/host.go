// Package host connects Go programs to Solace PubSub+ brokers, over AMQP 1.0 or
// REST. It supplies sockets and clocks to the solconnect core, which makes the
// decisions.
//
// Make one [Host] for the process, a [Connection] for each configuration, and
// call Send, Get, Listen or Request on that. Everything is safe for concurrent
// use.
package host

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"

	"github.com/solconnect/solconnect/host/internal/clock"
	"github.com/solconnect/solconnect/host/internal/consumer"
	"github.com/solconnect/solconnect/host/internal/engine"
	"github.com/solconnect/solconnect/host/internal/monitor"
	"github.com/solconnect/solconnect/host/internal/rest"
	"github.com/solconnect/solconnect/host/internal/sessions"
	"github.com/solconnect/solconnect/host/internal/tokens"
)

// ErrClosed is the cause of whatever [Host.Close] stopped or forbids.
var ErrClosed = errors.New("the host is closed")

// closeGrace is how long Close waits for handlers and brokers.
const closeGrace = 15 * time.Second

// Host runs the core and owns every connection made through it.
type Host struct {
	engine   engine.Engine
	clock    clock.Clock
	log      *slog.Logger
	monitor  *monitor.Monitor
	tokens   *tokens.Registry
	sessions *sessions.Registry
	// restPools holds the REST connections.
	restPools *rest.Pools
	// Generated message IDs are idPrefix and a number up to lastID.
	idPrefix string
	lastID   atomic.Int64
	// salt keeps session keys from being a way to test a guessed password.
	salt []byte

	// life ends, with ErrClosed, when Close is called.
	life    context.Context
	endLife context.CancelCauseFunc
	// running counts the operations that Close waits for. It grows only under mu.
	running sync.WaitGroup

	mu           sync.Mutex
	tokenSources map[oauth2.TokenSource]string
	warned       map[string]bool
	listeners    []*consumer.Status
}

// New starts a host. With the default engine the first call in a process
// compiles the core, which takes a second or two without [WithCacheDir].
func New(options ...Option) (*Host, error) {
	o := settings{engine: EngineWasm, clock: clock.System{}, log: slog.Default()}
	for _, option := range options {
		option(&o)
	}
	e, err := o.start()
	if err != nil {
		return nil, err
	}
	h := &Host{
		engine: e, clock: o.clock, log: o.log, monitor: &monitor.Monitor{Log: o.log}, salt: []byte(rand.Text()),
		tokens:       tokens.NewRegistry(e, o.clock, o.log),
		tokenSources: map[oauth2.TokenSource]string{}, warned: map[string]bool{},
	}
	h.sessions = &sessions.Registry{Engine: e, Clock: o.clock, Monitor: h.monitor}
	h.idPrefix = rand.Text()[:20] + "-"
	if o.events != nil {
		h.monitor.Notify = func(e monitor.Event) {
			o.events(Event{Kind: EventKind(e.Kind), Time: h.clock.Now(), For: e.User, Broker: e.Broker, Err: e.Err})
		}
	}
	h.restPools = &rest.Pools{Clock: h.clock, Monitor: h.monitor}
	h.life, h.endLife = context.WithCancelCause(context.Background())
	return h, nil
}

// Close stops every operation and closes every connection, shared ones too.
// Documents that are already sent get a few seconds to be confirmed, and the
// contexts of running handlers are cancelled. To let a listener finish its work
// instead, cancel its context and wait for Listen to return first.
func (h *Host) Close() error {
	h.mu.Lock()
	h.endLife(ErrClosed)
	h.mu.Unlock()
	h.sessions.Close(ErrClosed)

	idle := make(chan struct{})
	go func() {
		h.running.Wait()
		close(idle)
	}()
	var err error
	select {
	case <-idle:
	case <-time.After(closeGrace):
		err = fmt.Errorf("a handler or a broker was still busy %v after the host began to close", closeGrace)
	}
	h.restPools.Close()
	h.tokens.Close()
	return errors.Join(err, h.engine.Close())
}

// enter starts an operation that Close waits for, until h.running.Done.
func (h *Host) enter() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.life.Err() != nil {
		return ErrClosed
	}
	h.running.Add(1)
	return nil
}

// operation is enter with a context that also ends when the host closes.
func (h *Host) operation(ctx context.Context) (_ context.Context, done func(), _ error) {
	if err := h.enter(); err != nil {
		return nil, nil, err
	}
	ctx, stop := h.within(ctx)
	return ctx, func() {
		stop()
		h.running.Done()
	}, nil
}

// within returns a context that also ends when the host closes.
func (h *Host) within(ctx context.Context) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	unwatch := context.AfterFunc(h.life, func() { cancel(ErrClosed) })
	return ctx, func() {
		unwatch()
		cancel(nil)
	}
}
