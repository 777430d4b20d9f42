package tokens

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/solconnect/solconnect/abi"
)

// family is a refresh token and its successors. Credentials that differ, say in
// scope or in which of the successors they were given, still share it: replaying
// a spent token makes many providers revoke them all.
type family struct {
	save atomic.Pointer[func(string) error]

	// mu is held for the whole of a refresh, and guards what follows.
	mu     sync.Mutex
	token  string
	warned bool
	// dead is the provider's invalid_grant, after which token is not sent again.
	dead *Error
}

// refreshGrant is the refresh token grant of the custom properties.
type refreshGrant struct {
	server *server
	family *family
}

func (g *refreshGrant) fetch(ctx context.Context, _ string) (issued, *Error) {
	s, f := g.server, g.family
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.dead != nil {
		return issued{}, f.dead
	}
	token, next, failed := s.refresh(ctx, f.token)
	if failed != nil && failed.Code == abi.FailureInvalidGrant {
		f.dead = failed
	}
	if next == "" {
		return token, failed
	}
	f.token = next
	s.family(s.oauth, next, f)
	if save := f.save.Load(); save != nil {
		if err := (*save)(next); err != nil {
			s.log.Error("SaveRefreshToken failed, so the rotated refresh token is kept only in memory", "error", strings.ReplaceAll(err.Error(), next, "[redacted]"))
		}
	} else if !f.warned {
		f.warned = true
		s.log.Warn("the provider rotated the refresh token, and the new one is kept only in memory: a restart reuses the original OAUTH2_REFRESH_TOKEN, which may be refused; prefer client credentials, or solconnect login")
	}
	return token, failed
}
