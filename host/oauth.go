package host

import (
	"context"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/host/internal/dial"
	"github.com/solconnect/solconnect/host/internal/tokens"
)

// tokenSource returns the refresher that all connections with this credential
// share, or nil without OAuth.
func (h *Host) tokenSource(cfg Config, r *abi.Resolution, d *dial.Dialer) *tokens.Source {
	auth := r.Report.Settings.Auth
	if auth.OAuth == nil {
		return nil
	}
	return h.tokens.Source(tokens.Credential{
		Key: r.Keys.Credential, Auth: auth, Secrets: r.Secrets, Dialer: d, External: cfg.TokenSource, Save: cfg.SaveRefreshToken,
	})
}

// Login runs the OAuth authorization code grant, which the OAuth section must
// name. It calls visit with an address for the user to open in a browser on
// this machine, and waits until the provider sends the browser back or ctx
// ends. It returns the file in which it saved the tokens, where connections
// with this configuration find and refresh them, in any process.
func (c *Connection) Login(ctx context.Context, visit func(address string) error) (tokenFile string, err error) {
	if c.tokens == nil {
		return "", tokens.ErrNoLogin
	}
	ctx, done, err := c.host.operation(ctx)
	if err != nil {
		return "", err
	}
	defer done()
	return c.tokens.Login(ctx, visit)
}
