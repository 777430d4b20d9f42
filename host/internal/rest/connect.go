package rest

import (
	"context"
	"errors"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/host/internal/engine"
	"github.com/solconnect/solconnect/host/internal/monitor"
)

// connect leaves in r.conn an open connection to the current host.
func (r *Run) connect(ctx context.Context) (err error) {
	c := r.client
	if c.Tokens != nil {
		if r.token, err = c.Tokens.Token(ctx); err != nil {
			return err
		}
	}
	kind := monitor.Connected
	if r.troubled {
		kind = monitor.Reconnected
	}
	for {
		pooled := r.conn == nil
		if pooled {
			if r.conn = c.take(r.pool); r.conn == nil {
				break
			}
		}
		// A new token gets a new connection: the broker closes one when the token
		// that opened it expires, and is not documented to take another on it.
		if r.conn.token != r.token.Value {
			kind = monitor.Renewed
		} else if r.conn.host == r.state.Host && r.conn.reusable() {
			if pooled {
				c.Monitor.Reuses.Add(1)
			}
			return nil
		}
		r.drop()
	}
	if r.conn, err = r.dial(ctx, c.reserve(r.pool)); err != nil {
		c.release(r.pool)
		return err
	}
	c.Monitor.Opened.Add(1)
	c.Monitor.Open.Add(1)
	r.troubled = false
	r.emit(kind, r.state.Host, nil)
	return nil
}

func (r *Run) dial(ctx context.Context, number int) (_ *conn, err error) {
	c, settings := r.client, r.client.Settings
	who := abi.RESTLoginRequest{
		Source: settings.Auth.Source, Username: settings.Username, Token: r.token.Value,
		ClientName: settings.ClientName, Description: settings.Description, Connection: number,
	}
	if who.Source == abi.AuthBasic {
		if who.Password, err = c.Dialer.Password(); err != nil {
			return nil, err
		}
	}
	var login abi.RESTLogin
	if err := engine.Call(c.Engine, abi.OpRESTLogin, &who, &login); err != nil {
		return nil, err
	}
	socket, err := c.Dialer.Broker(ctx, settings.Hosts[r.state.Host])
	if err != nil {
		return nil, err
	}
	made, err := newConn(socket, r.address(r.state.Host), login.Headers)
	if err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	made.host, made.token = r.state.Host, r.token.Value
	return made, nil
}

func (r *Run) drop() {
	if r.conn != nil {
		r.client.discard(r.pool, r.conn)
		r.conn = nil
	}
}
