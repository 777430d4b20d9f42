package amqpconn

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/Azure/go-amqp"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/host/internal/clock"
	"github.com/solconnect/solconnect/host/internal/dial"
)

// Credentials are what one login presents.
type Credentials struct {
	// Source is abi.Auth.Source, and Secret the password or the token.
	Source, Username, Secret string
}

func (c Credentials) sasl() (mechanism string, _ amqp.SASLType) {
	switch c.Source {
	case abi.AuthNone:
		return "ANONYMOUS", amqp.SASLTypeAnonymous()
	case abi.AuthBasic:
		return "PLAIN", amqp.SASLTypePlain(c.Username, c.Secret)
	case abi.AuthClientCertificate:
		return "EXTERNAL", amqp.SASLTypeExternal("")
	}
	// The broker takes the name from the token, but XOAUTH2 needs one.
	return "XOAUTH2", amqp.SASLTypeXOAUTH2(cmp.Or(c.Username, "oauth"), c.Secret, 0)
}

var machine = sync.OnceValue(func() string {
	name, _ := os.Hostname()
	return cmp.Or(name, "solconnect")
})

// containerID tells an operator whose connection this is. The suffix keeps two
// connections of one client from evicting each other.
func containerID(clientName string) string {
	name := cmp.Or(clientName, machine())
	return strings.ToValidUTF8(name[:min(len(name), 150)], "") + "/" + rand.Text()[:8]
}

// Login opens an AMQP connection and its session over socket, within the
// connect timeout. It closes socket if it fails.
func Login(ctx context.Context, socket net.Conn, c Credentials, s *abi.Settings, h abi.Host) (*Conn, error) {
	w := newWire(socket, clock.Millis(s.AckTimeoutMs))
	if limit := clock.Millis(s.Channel.ConnectTimeoutMs); limit > 0 {
		defer time.AfterFunc(limit, func() { w.cut(fmt.Errorf("no answer within %v (connectTimeoutInMillis)", limit)) }).Stop()
	}
	defer context.AfterFunc(ctx, func() { w.cut(context.Cause(ctx)) })()

	mechanism, sasl := c.sasl()
	options := &amqp.ConnOptions{
		ContainerID: containerID(s.ClientName), HostName: cmp.Or(s.TLS.ServerName, h.Host), SASLType: sasl,
		MaxFrameSize: maxFrameBytes, IdleTimeout: -1, Properties: map[string]any{"product": "solconnect"},
	}
	if s.Description != "" {
		options.Properties["description"] = s.Description
	}
	if interval := s.Channel.KeepAliveIntervalMs; interval > 0 {
		// AMQP gives the timeout 32 bits.
		options.IdleTimeout = clock.Millis(min(min(interval, 1<<31)*min(s.Channel.KeepAliveLimit, 1<<31), 1<<31))
	}

	conn := &Conn{Broker: dial.Address(h), wire: w, patience: clock.Millis(s.Channel.ReadTimeoutMs)}
	err := conn.open(options)
	if err == nil {
		return conn, nil
	}
	switch cause := w.err(); {
	case strings.HasPrefix(err.Error(), "no supported auth mechanism"):
		offered := strings.Trim(strings.TrimPrefix(err.Error(), "no supported auth mechanism "), "([])")
		err = fmt.Errorf("%w: it does not offer SASL %s, only %.200s; %s", ErrLoginRefused, mechanism, cmp.Or(offered, "none"), advice(mechanism, offered))
	case errors.Is(cause, ErrLoginRefused) && mechanism == "PLAIN" && c.Secret != strings.TrimSpace(c.Secret):
		err = fmt.Errorf("%w (SASL PLAIN, user %q); the password starts or ends with white space, which counts as part of it", cause, c.Username)
	case errors.Is(cause, ErrLoginRefused):
		err = fmt.Errorf("%w (SASL %s, user %q)", cause, mechanism, c.Username)
	case Condition(cause) == string(amqp.ErrCondUnauthorizedAccess):
		err = fmt.Errorf("%w: %s", ErrLoginRefused, c.scrub(cause))
	case Condition(cause) != "":
		err = errors.New(c.scrub(cause))
	case !errors.Is(cause, errUnreadable):
		err = cause
	default:
		err = fmt.Errorf("%w: %.300s", cause, c.scrub(err))
	}
	return nil, err
}

// advice says what to do about a broker that offers other mechanisms than ours.
func advice(mechanism, offered string) string {
	switch {
	case offered == "ANONYMOUS":
		return "a VPN with authentication off takes no username"
	case mechanism == "ANONYMOUS" && strings.Contains(offered, "PLAIN"):
		return "set a username and a password"
	}
	return "check AUTHENTICATION_SCHEME against the VPN's settings"
}

// open has closed the wire if it fails.
func (c *Conn) open(options *amqp.ConnOptions) (err error) {
	// go-amqp decodes the opening frames on this goroutine.
	defer func() {
		if p := recover(); p != nil {
			err = errors.Join(fmt.Errorf("go-amqp failed with a %T", p), c.wire.Close())
		}
	}()
	if c.client, err = amqp.NewConn(context.Background(), c.wire, options); err != nil {
		return errors.Join(err, c.wire.Close())
	}
	if c.session, err = c.client.NewSession(context.Background(), nil); err != nil {
		_ = c.client.Close() // err or the wire has the cause
	}
	return err
}

// scrub is err's text without the secret, which a broker might quote.
func (c Credentials) scrub(err error) string {
	if c.Secret == "" {
		return err.Error()
	}
	return strings.ReplaceAll(err.Error(), c.Secret, "[redacted]")
}
