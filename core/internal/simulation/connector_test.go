package simulation

import "github.com/solconnect/solconnect/abi"

// connector follows amqpconn.Connector.
type connector struct {
	*world
	life     scope
	listener bool
	state    abi.RetryState
	// connected is given each new connection, successors included.
	connected func(*conn)
	gaveUp    func()
}

func (c *connector) step(in abi.RetryStep) abi.RetryResult {
	in.State, in.NowMs = c.state, c.now
	in.Policy = abi.RetryPolicy{Hosts: len(c.brokers), Channel: c.channel, Listener: c.listener, Refreshable: c.usesOAuth && c.oauth.Grant != ""}
	out := must(c.core.retry(&in))
	c.state = out.State
	c.note("retry", in.Event, out.Action)
	return out
}

// pursue runs the retry machine until it connects or gives up. Used is the token
// of the attempt before.
func (c *connector) pursue(in abi.RetryStep, used *token) {
	next := c.step(in)
	if next.Action == abi.RetryGiveUp {
		c.gaveUp()
		return
	}
	if next.FreshToken {
		c.source.refused(used)
	}
	c.after(next.WaitMs, &c.life, func() {
		c.source.token(&c.life, func(g grant) {
			switch {
			case g.failure == nil:
				c.dial(g)
			case g.failure.Final:
				c.pursue(abi.RetryStep{Event: abi.RetryFatal}, nil)
			default:
				c.pursue(abi.RetryStep{Event: abi.RetryFailed}, nil)
			}
		})
	})
}

func (c *connector) dial(g grant) {
	c.login(c.state.Host, g.token, &c.life, func(opened *conn, failure string) {
		if opened == nil {
			c.pursue(abi.RetryStep{Event: failure}, g.token)
			return
		}
		c.step(abi.RetryStep{Event: abi.RetryConnected})
		c.renew(opened, g.renewAt)
		c.connected(opened)
	})
}

// renew has a successor ready before the token of old expires.
func (c *connector) renew(old *conn, at int64) {
	if at == 0 {
		return
	}
	again := func() { c.renew(old, c.now+max(c.channel.RetryWaitMs, 100)) }
	c.after(at-c.now, &old.scope, func() {
		c.source.token(&old.scope, func(g grant) {
			switch {
			case g.failure != nil && g.failure.Final:
				old.unrenewed = true
				c.renew(old, c.now+max(c.channel.RetryWaitMs, 30_000))
			case g.failure != nil:
				again()
			case g.token == old.token:
				c.renew(old, g.renewAt)
			default:
				c.login(old.host, g.token, &old.scope, func(successor *conn, _ string) {
					if successor == nil {
						again()
						return
					}
					c.note("renewed", old.id)
					c.renew(successor, g.renewAt)
					c.connected(successor)
					c.close(old)
				})
			}
		})
	})
}
