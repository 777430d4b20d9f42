package host

import (
	"log/slog"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/host/internal/bridge"
	"github.com/solconnect/solconnect/host/internal/clock"
	"github.com/solconnect/solconnect/host/internal/engine"
)

func init() {
	bridge.Parts = func(host any) (engine.Engine, clock.Clock, *slog.Logger) {
		h := host.(*Host)
		return h.engine, h.clock, h.log
	}
	bridge.Resolve = func(host, config any, need string) (abi.Resolution, error) {
		return host.(*Host).require(config.(Config), need)
	}
	bridge.WithClock = func(c clock.Clock) any { return Option(func(o *settings) { o.clock = c }) }
}
