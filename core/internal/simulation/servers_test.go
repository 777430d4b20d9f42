package simulation

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"

	"github.com/solconnect/solconnect/abi"
)

// What can be wrong with a broker.
const (
	healthy  = "healthy"
	down     = "down"
	silent   = "silent"
	refusing = "refusing logins"
	badCert  = "showing a bad certificate"
	flapping = "dropping each connection"
	stalling = "confirming nothing"
)

// What can be wrong with the token server, besides down, silent and refusing.
const (
	slow = "slow"
	// clinging is an embedder's source that keeps its token to the last moment.
	clinging = "clinging"
)

const fetchTimeout = 30 * second

// token is a token as its issuer and the brokers know it.
type token struct {
	value     string
	expiresAt int64
	revoked   bool
}

// conn is a connection. Its scope ends when it does.
type conn struct {
	scope
	id, host int
	token    *token
	// unrenewed means that a final failure slowed the search for a successor, so
	// the token may run out first. The connection is then replaced like any lost one.
	unrenewed bool
	// lost tells the connection's user of its end.
	lost func(event string)
}

// login makes one attempt. It answers with a connection or a retry event.
func (w *world) login(host int, t *token, s *scope, answer func(*conn, string)) {
	if t != nil && t.expiresAt <= w.now {
		w.violate(noExpiredToken, "a login starts with a token that expired %d ms ago", w.now-t.expiresAt)
	}
	takes := w.between(1, 200)
	if w.brokers[host] == silent {
		w.after(w.channel.ConnectTimeoutMs, s, func() { answer(nil, abi.RetryFailed) })
		return
	}
	w.after(takes, s, func() {
		switch state := w.brokers[host]; {
		case state == down, state == silent:
			answer(nil, abi.RetryFailed)
		case state == badCert:
			answer(nil, abi.RetryFatal)
		case state == refusing, t != nil && (t.revoked || t.expiresAt <= w.now):
			answer(nil, abi.RetryRefused)
		default:
			answer(w.accept(host, t), "")
		}
	})
}

func (w *world) accept(host int, t *token) *conn {
	w.opened++
	c := &conn{id: w.opened, host: host, token: t}
	w.conns = append(w.conns, c)
	w.note("opened", c.id, host)
	if w.brokers[host] == flapping {
		w.after(w.between(0, 50), &c.scope, func() { w.cut(c, abi.RetryLost) })
	}
	if t != nil {
		w.after(t.expiresAt-w.now, &c.scope, func() {
			if w.settled && w.renewable() && !c.unrenewed {
				w.violate(recovers, "the token of connection %d ran out under it", c.id)
			}
			w.note("token ran out", c.id)
			w.cut(c, abi.RetryLost)
		})
	}
	return c
}

func (w *world) close(c *conn) {
	if c != nil && !c.ended {
		c.end()
		w.conns = slices.DeleteFunc(w.conns, func(other *conn) bool { return other == c })
		w.note("closed", c.id)
	}
}

// cut ends a connection against the wish of its user.
func (w *world) cut(c *conn, event string) {
	if w.close(c); c.lost != nil {
		c.lost(event)
	}
}

func (w *world) setBroker(host int, state string) {
	w.note("broker", host, state)
	w.brokers[host] = state
	for _, c := range slices.Clone(w.conns) {
		switch {
		case c.host != host:
		case state == down, state == flapping:
			w.after(0, &c.scope, func() { w.cut(c, abi.RetryLost) })
		case state == silent:
			w.after(w.channel.KeepAliveIntervalMs*w.channel.KeepAliveLimit, &c.scope, func() { w.cut(c, abi.RetryLost) })
		}
	}
}

// issuer is the token server, or the embedder's source.
type issuer struct {
	state    string
	lifetime int64
	// asJWT leaves the lifetime to be read from the token.
	asJWT bool
	// spent means that the refresh token is no good, and never will be again.
	spent  bool
	tokens []*token
}

func (w *world) issue() *token {
	t := &token{value: strconv.Itoa(len(w.issuer.tokens)), expiresAt: w.now + w.issuer.lifetime}
	if w.issuer.asJWT {
		t.expiresAt -= t.expiresAt % second // a JWT counts whole seconds
		t.value += "." + base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"iat":%d,"exp":%d}`, w.now/second, t.expiresAt/second)) + ".x"
	}
	w.issuer.tokens = append(w.issuer.tokens, t)
	return t
}

// fetch answers with the event that the host would give the token machine.
func (w *world) fetch(answer func(*token, abi.TokenStep)) {
	takes := w.between(1, 200)
	fail := func(code string, final bool) {
		w.after(takes, nil, func() {
			answer(nil, abi.TokenStep{Event: abi.TokenFailed, Failure: &abi.TokenFailure{Code: code, Final: final}})
		})
	}
	switch state := w.issuer.state; {
	case w.issuer.spent:
		fail(abi.FailureInvalidGrant, true)
		return
	case state == refusing:
		fail(abi.FailureRefused, true)
		return
	case state == silent:
		takes = fetchTimeout
		fallthrough
	case state == down:
		fail(abi.FailureUnavailable, false)
		return
	case state == slow:
		takes = w.between(second, fetchTimeout-1)
	}

	var t *token
	in := abi.TokenStep{Event: abi.TokenFetched}
	if w.oauth.Grant == abi.GrantExternal {
		t = w.reuse()
		in.ExpiresAtMs = t.expiresAt
	} else if t, in.AskedAtMs = w.issue(), w.now; !w.issuer.asJWT {
		in.LifetimeMs = w.issuer.lifetime
	}
	in.AccessToken = t.value
	w.after(takes, nil, func() { answer(t, in) })
}

// reuse is oauth2.ReuseTokenSource: the same token until ten seconds are left.
func (w *world) reuse() *token {
	margin := int64(10 * second)
	if w.issuer.state == clinging {
		margin = 0
	}
	if n := len(w.issuer.tokens); n > 0 {
		if t := w.issuer.tokens[n-1]; !t.revoked && w.now < t.expiresAt-margin {
			return t
		}
	}
	return w.issue()
}
