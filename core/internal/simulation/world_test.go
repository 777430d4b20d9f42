package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/core/internal/config"
	"github.com/solconnect/solconnect/core/internal/oauth"
	"github.com/solconnect/solconnect/core/internal/retry"
	"github.com/solconnect/solconnect/core/internal/session"
)

// The invariants.
const (
	noCloseUnderClaim = "no close under a claim"
	noExpiredToken    = "no expired token offered"
	noLeak            = "no leak"
	recovers          = "recovery once faults stop"
	noSpin            = "no busy loop"
)

const (
	// recoveryTime covers a fetch or a dial that hangs, the longest backoff of a
	// listener, and then a Send.
	recoveryTime = 3 * minute
	// maxInstantEvents lets every user spend all of its counted retries at once, as
	// it does with a wait of 0 and no token.
	maxInstantEvents = 50_000
)

// machines are the core's, unless a test has broken one.
type machines struct {
	session func(*abi.SessionStep) (abi.SessionResult, error)
	retry   func(*abi.RetryStep) (abi.RetryResult, error)
	token   func(*abi.TokenStep) (abi.TokenResult, error)
}

func realCore() machines { return machines{session.Step, retry.Step, oauth.Step} }

// violation is the first invariant that a run broke.
type violation struct{ invariant, detail string }

// world is one run: a Host with its Sends and a listener, and their servers.
type world struct {
	*clock
	core machines
	// trace, if set, is told of everything that happens.
	trace  func(ms int64, what []any)
	broken *violation

	channel   abi.Channel
	ttl       int64
	usesOAuth bool
	oauth     abi.OAuth

	brokers []string
	issuer  issuer
	conns   []*conn
	opened  int
	// settled is set once the faults have been over for recoveryTime.
	settled bool

	source        *source
	sessions      [2]*shared
	exclusive     []*publisher
	sending       int
	listening     func() bool
	stopListening func()
}

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func (w *world) note(what ...any) {
	if w.trace != nil {
		w.trace(w.now-epoch, slices.Clone(what))
	}
}

func (w *world) violate(invariant, format string, args ...any) {
	if w.broken == nil {
		w.broken = &violation{invariant, fmt.Sprintf("at %d ms, ", w.now-epoch) + fmt.Sprintf(format, args...)}
	}
}

// simulate returns nil if the run of this seed keeps every invariant.
func simulate(seed uint64, core machines, trace func(int64, []any)) *violation {
	w := &world{clock: &clock{Rand: rand.New(rand.NewPCG(seed, 0)), now: epoch}, core: core, trace: trace}
	w.configure()
	w.listen()
	w.storm()
	// One host in five is closed in the thick of it.
	if !w.oneIn(5) {
		w.calm()
		w.idle()
	}
	w.shutDown()
	return w.broken
}

func (w *world) run(ms int64) {
	for until, last, instant := w.now+ms, w.now, 0; w.broken == nil; last = w.now {
		e := w.next(until)
		if e == nil {
			return
		}
		if instant++; w.now > last {
			instant = 0
		} else if instant > maxInstantEvents {
			w.violate(noSpin, "%d things happen while no time passes", instant)
		}
		e.run()
	}
}

// configure draws the settings. Those of the channel go through resolve, as a user's do.
func (w *world) configure() {
	w.brokers = slices.Repeat([]string{healthy}, pick(w.clock, 1, 2, 2, 3))
	entries := []abi.Entry{{Key: "host", Value: strings.Join([]string{"a.example", "b.example", "c.example"}[:len(w.brokers)], ",")}}
	maybe := func(name string, values ...int) {
		if w.oneIn(2) {
			entries = append(entries, abi.Entry{Section: "properties", Key: "client_channel." + name, Value: strconv.Itoa(pick(w.clock, values...))})
		}
	}
	maybe("connectRetries", -1, 1, 3)
	maybe("reconnectRetries", -1, 0, 2, 20)
	maybe("connectRetriesPerHost", -1, 1, 1, 5)
	maybe("reconnectRetryWaitInMillis", 0, 1000, 1000, 20_000)
	maybe("connectTimeoutInMillis", 1000, 10_000)
	w.channel = must(config.Resolve(&abi.ResolveRequest{Entries: entries})).Report.Settings.Channel
	w.ttl = pick[int64](w.clock, 1, 5, 30, 300) * second

	w.source = &source{world: w}
	w.usesOAuth = !w.oneIn(5)
	w.issuer = issuer{state: healthy, lifetime: pick[int64](w.clock, 20*second, minute, 5*minute, 60*minute), asJWT: w.oneIn(3)}
	w.oauth.Grant = pick(w.clock, "", abi.GrantClientCredentials, abi.GrantClientCredentials, abi.GrantRefreshToken, abi.GrantRefreshToken, abi.GrantExternal)
	w.oauth.Refresh = pick(w.clock, abi.RefreshPolicy{BufferPPM: 300_000}, abi.RefreshPolicy{BufferPPM: 100_000}, abi.RefreshPolicy{BufferPPM: 800_000}, abi.RefreshPolicy{BufferMs: 30 * second})
	if w.oauth.Grant == abi.GrantExternal {
		w.oauth.Refresh = abi.RefreshPolicy{BufferPPM: 300_000, FetchIntervalMs: pick[int64](w.clock, 15*second, 5*minute)}
	} else if w.oauth.Grant == "" || w.oneIn(4) {
		// OAUTH2_ACCESS_TOKEN, issued a while ago. Only a JWT tells its own expiry.
		w.issuer.asJWT = true
		w.now -= w.between(0, w.issuer.lifetime*5/4)
		w.source.supplied = w.issue()
		w.now = epoch
	}
	w.note("settings", len(w.brokers), w.channel, w.ttl, w.usesOAuth, w.oauth, w.issuer.lifetime)
}

// renewable reports whether a good token can be had once the faults stop.
func (w *world) renewable() bool { return !w.usesOAuth || w.oauth.Grant != "" && !w.issuer.spent }

// storm starts Sends and faults at random.
func (w *world) storm() {
	storm := &scope{}
	var repeat func(gap int64, f func())
	repeat = func(gap int64, f func()) {
		w.after(w.between(0, gap), storm, func() { f(); repeat(gap, f) })
	}
	repeat(pick[int64](w.clock, 10*second, minute), func() {
		for range pick(w.clock, 1, 1, 1, 4) {
			w.send(pick(w.clock, -1, 0, 0, 0, 1), pick(w.clock, 0, 0, w.between(1, minute)), func(bool) {})
		}
	})
	repeat(pick[int64](w.clock, 10*second, minute, 10*minute), w.strike)
	w.run(w.between(minute, 10*minute))
	storm.end()
}

func (w *world) strike() {
	switch n := w.IntN(40); {
	case n < 24:
		w.setBroker(w.IntN(len(w.brokers)), pick(w.clock, healthy, healthy, healthy, down, down, silent, refusing, badCert, flapping, stalling))
	case n < 35:
		w.issuer.state = pick(w.clock, healthy, healthy, down, silent, refusing, slow, clinging)
		w.note("issuer", w.issuer.state)
	case n < 39:
		w.note("revoked")
		for _, t := range w.issuer.tokens {
			t.revoked = true
		}
	case w.oauth.Grant == abi.GrantRefreshToken:
		w.note("spent")
		w.issuer.spent = true
	}
}

// calm ends the faults. Everything must then work again, unless the credential
// is gone for good.
func (w *world) calm() {
	w.issuer.state = healthy
	for host := range w.brokers {
		w.setBroker(host, healthy)
	}
	w.run(recoveryTime)
	if w.settled = true; !w.renewable() {
		return
	}
	if w.sending > 0 || !w.listening() {
		w.violate(recovers, "%d Sends are still waiting, and the listener is connected: %v", w.sending, w.listening())
	}
	for key := -1; key < len(w.sessions); key++ {
		w.send(key, 0, func(accepted bool) {
			if !accepted {
				w.violate(recovers, "a Send with key %d fails", key)
			}
		})
	}
	if w.run(minute); w.sending > 0 {
		w.violate(recovers, "%d new Sends take over a minute", w.sending)
	}
}

// idle lets the TTL pass with no user, which must leave nothing open.
func (w *world) idle() {
	if w.stopListening(); w.sending > 0 {
		return // with no credential and endless retries, they wait for Host.Close
	}
	w.run(w.ttl)
	w.checkEmpty("a TTL after the last Send")
}

// shutDown follows Host.Close.
func (w *world) shutDown() {
	w.stopListening()
	for _, p := range w.exclusive {
		p.stop()
	}
	for _, s := range w.sessions {
		if s != nil {
			s.tell(abi.SessionShutdown)
		}
	}
	w.run(fetchTimeout)
	w.checkEmpty("after shutdown")
	if w.next(w.now+24*60*minute) != nil {
		w.violate(noLeak, "a timer is left after shutdown")
	}
}

func (w *world) checkEmpty(when string) {
	if len(w.conns) > 0 || w.sending > 0 || w.sessions != [2]*shared{} {
		w.violate(noLeak, "%s there are %d connections, %d Sends, and sessions: %v", when, len(w.conns), w.sending, w.sessions != [2]*shared{})
	}
}
