package rest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/host/internal/clock"
)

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
