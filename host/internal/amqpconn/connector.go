package amqpconn

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/host/internal/clock"
	"github.com/solconnect/solconnect/host/internal/dial"
	"github.com/solconnect/solconnect/host/internal/engine"
	"github.com/solconnect/solconnect/host/internal/monitor"
	"github.com/solconnect/solconnect/host/internal/tokens"
)

// refusedRenewalWait follows a token server's refusal, which its owner may yet mend.
const refusedRenewalWait = 30 * time.Second

// Connector gets one user a connection, and another whenever that is lost. One
// goroutine uses it at a time.
type Connector struct {
	Engine   engine.Engine
	Clock    clock.Clock
	Monitor  *monitor.Monitor
	Settings *abi.Settings
	Dialer   *dial.Dialer
	// Tokens is nil without OAuth.
	Tokens *tokens.Source
	// GaveUp makes the error for when the core says to stop trying.
	GaveUp func(attempts int, causes error) error
	// User is monitor.Event.User.
	User string
	// Listener never gives up once it has been connected.
	Listener bool
	// Failing, if set, is told of each failed attempt.
	Failing func(error)

	state abi.RetryState
}

// Emit reports an event of this user's.
func (c *Connector) Emit(kind, broker string, err error) {
	c.Monitor.Emit(monitor.Event{Kind: kind, User: c.User, Broker: broker, Err: err})
}

// Connect makes the first connection.
func (c *Connector) Connect(ctx context.Context) (*Conn, error) {
	return c.pursue(ctx, abi.RetryStep{Event: abi.RetryStart}, monitor.Connected, "", nil)
}

// Reconnect replaces old, which has ended with cause and which it closes.
// Progress says that old carried at least one message to its end.
func (c *Connector) Reconnect(ctx context.Context, old *Conn, cause error, progress bool) (*Conn, error) {
	old.lost.Store(true)
	_ = old.Close() // cause says all there is
	c.Emit(monitor.Disconnected, old.Broker, cause)
	step := abi.RetryStep{Event: abi.RetryLost, Progress: progress}
	if errors.Is(cause, ErrStalled) {
		step.Event = abi.RetryStalled
	}
	return c.pursue(ctx, step, monitor.Reconnected, old.Broker, fmt.Errorf("%s: %w", old.Broker, cause))
}

// pursue runs the retry machine from step until it connects or gives up.
func (c *Connector) pursue(ctx context.Context, step abi.RetryStep, success, broker string, lost error) (*Conn, error) {
	causes := make([]error, len(c.Settings.Hosts))
	var token tokens.Token
	for attempts := 0; ; attempts++ {
		next, err := c.step(step)
		if err != nil {
			return nil, err
		}
		if next.Action == abi.RetryGiveUp {
			err := c.GaveUp(attempts, errors.Join(append(causes, lost)...))
			c.Emit(monitor.GaveUp, broker, err)
			return nil, err
		}
		if next.FreshToken {
			c.Tokens.Refused(token)
		}
		if err := clock.Sleep(ctx, c.Clock, clock.Millis(next.WaitMs)); err != nil {
			return nil, err
		}

		host := c.Settings.Hosts[c.state.Host]
		broker = dial.Address(host)
		var conn *Conn
		if token, err = c.token(ctx); err == nil {
			conn, err = c.dial(ctx, host, token)
		}
		if err == nil {
			if _, err := c.step(abi.RetryStep{Event: abi.RetryConnected}); err != nil {
				return nil, errors.Join(err, conn.Close())
			}
			c.Emit(success, broker, nil)
			return conn, nil
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		causes[c.state.Host], step = err, abi.RetryStep{Event: classify(err)}
		c.Emit(monitor.ConnectFailed, broker, err)
		if c.Failing != nil {
			c.Failing(err)
		}
	}
}

func (c *Connector) step(step abi.RetryStep) (next abi.RetryResult, err error) {
	step.State, step.NowMs = c.state, c.Clock.Now().UnixMilli()
	step.Policy = abi.RetryPolicy{
		Hosts: len(c.Settings.Hosts), Channel: c.Settings.Channel, Listener: c.Listener,
		Refreshable: c.Tokens != nil && c.Tokens.Refreshable(),
	}
	if err = engine.Call(c.Engine, abi.OpRetryStep, &step, &next); err == nil {
		c.state = next.State
	}
	return next, err
}

func classify(err error) string {
	switch {
	case errors.Is(err, ErrLoginRefused):
		return abi.RetryRefused
	case dial.Fatal(err), tokens.Final(err):
		return abi.RetryFatal
	}
	return abi.RetryFailed
}

func (c *Connector) token(ctx context.Context) (tokens.Token, error) {
	if c.Tokens == nil {
		return tokens.Token{}, nil
	}
	return c.Tokens.Token(ctx)
}

// dial makes one attempt. It does not touch the retry state.
func (c *Connector) dial(ctx context.Context, host abi.Host, token tokens.Token) (conn *Conn, err error) {
	credentials := Credentials{Source: c.Settings.Auth.Source, Username: c.Settings.Username, Secret: token.Value}
	if credentials.Source == abi.AuthBasic {
		if credentials.Secret, err = c.Dialer.Password(); err != nil {
			return nil, err
		}
	}
	socket, err := c.Dialer.Broker(ctx, host)
	if err != nil {
		return nil, err
	}
	if conn, err = Login(ctx, socket, credentials, c.Settings, host); err != nil {
		if host.Hint != "" {
			return nil, fmt.Errorf("logging in to %s: %w (%s)", dial.Address(host), err, host.Hint)
		}
		return nil, fmt.Errorf("logging in to %s: %w", dial.Address(host), err)
	}
	c.Monitor.Opened.Add(1)
	c.Monitor.Open.Add(1)
	renewal, stopRenewal := context.WithCancel(context.Background())
	conn.release = func() {
		stopRenewal()
		conn.renewing.Wait()
		c.Monitor.Open.Add(-1)
		if !conn.lost.Load() {
			c.Emit(monitor.Closed, conn.Broker, conn.closeErr)
		}
	}
	if !token.RenewAt.IsZero() {
		conn.successor = make(chan *Conn)
		conn.renewing.Go(func() { c.renew(renewal, conn, host, token) })
	}
	return conn, nil
}

// renew has a successor ready before conn's token expires. A broker cannot take
// a new token on a live connection, and closes one whose token has expired.
func (c *Connector) renew(ctx context.Context, conn *Conn, host abi.Host, used tokens.Token) {
	retryWait := max(clock.Millis(c.Settings.Channel.RetryWaitMs), 100*time.Millisecond)
	for at := used.RenewAt; !at.IsZero(); {
		if clock.Sleep(ctx, c.Clock, at.Sub(c.Clock.Now())) != nil {
			return
		}
		token, err := c.Tokens.Token(ctx)
		if err == nil && token.Value == used.Value {
			at = token.RenewAt
			continue
		}
		var next *Conn
		if err == nil {
			next, err = c.dial(ctx, host, token)
		}
		if err == nil {
			select {
			case conn.successor <- next:
			case <-ctx.Done():
				_ = next.Close() // nothing was sent on it
			}
			return
		}
		if ctx.Err() != nil {
			return
		}
		c.Emit(monitor.ConnectFailed, conn.Broker, fmt.Errorf("moving to a new token: %w", err))
		if at = c.Clock.Now().Add(retryWait); tokens.Final(err) {
			at = c.Clock.Now().Add(max(retryWait, refusedRenewalWait))
		}
	}
}
