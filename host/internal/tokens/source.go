// Package tokens fetches OAuth access tokens and keeps them fresh. The core
// says when; this package makes the requests and holds the results.
package tokens

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/solconnect/solconnect/host/internal/clock"
	"github.com/solconnect/solconnect/host/internal/engine"
)

// Token is an access token. A zero time means never.
type Token struct {
	Value              string
	ExpiresAt, RenewAt time.Time
}

// Registry holds one Source per credential.
type Registry struct{}

// NewRegistry returns an empty Registry.
func NewRegistry(engine.Engine, clock.Clock, *slog.Logger) *Registry { return &Registry{} }

// Close ends the requests in flight.
func (r *Registry) Close() {}

// Source is the refresher of one credential.
type Source struct{}

// Token returns a token to log in with.
func (s *Source) Token(context.Context) (Token, error) {
	return Token{}, errors.New("OAuth is not built yet")
}

// Refused says that the broker would not take t.
func (s *Source) Refused(Token) {}

// Refreshable reports whether a refused token can be replaced.
func (s *Source) Refreshable() bool { return false }

// Final reports whether waiting will not cure err.
func Final(error) bool { return true }
