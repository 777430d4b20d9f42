// Package bridge gives the packages beside host what they need of a Host
// without making it public. Package host sets these when it is loaded.
package bridge

import (
	"log/slog"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/host/internal/clock"
	"github.com/solconnect/solconnect/host/internal/engine"
)

var (
	// Parts returns the insides of a *host.Host.
	Parts func(host any) (engine.Engine, clock.Clock, *slog.Logger)
	// Resolve resolves a host.Config on a *host.Host, requiring the part that need
	// names. It logs the warnings, and returns a *host.ConfigError for errors.
	Resolve func(host, config any, need string) (abi.Resolution, error)
	// WithClock returns a host.Option that replaces the clock, for tests.
	WithClock func(clock.Clock) (option any)
)
