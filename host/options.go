package host

import (
	"errors"
	"fmt"
	"log/slog"

	"github.com/solconnect/solconnect/host/internal/clock"
	"github.com/solconnect/solconnect/host/internal/engine"
)

// Engine is a way to run the core. Both give the same answers.
type Engine string

const (
	// EngineWasm runs the WASI module in wazero. It is the default.
	EngineWasm Engine = "wasm"
	// EngineNative runs the core as part of this program, with no start-up cost.
	EngineNative Engine = "native"
)

// Option configures a [Host].
type Option func(*settings)

type settings struct {
	engine   Engine
	module   []byte
	cacheDir string
	log      *slog.Logger
	events   func(Event)
	clock    clock.Clock
}

// WithEngine picks the engine.
func WithEngine(e Engine) Option { return func(o *settings) { o.engine = e } }

// WithModule runs another build of the module than the one built in. [New]
// refuses one with the wrong ABI version.
func WithModule(module []byte) Option { return func(o *settings) { o.module = module } }

// WithCacheDir keeps the compiled module in dir, so that later processes start
// quickly. The directory holds machine code, so only the user should be able to
// write to it. There is no cache by default.
func WithCacheDir(dir string) Option { return func(o *settings) { o.cacheDir = dir } }

// WithLogger sends warnings and connection events to log. The default is
// [slog.Default], and nil turns logging off.
func WithLogger(log *slog.Logger) Option {
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	return func(o *settings) { o.log = log }
}

// WithEvents calls f with each connection event. It is called from several
// goroutines, and the connection concerned waits until it returns.
func WithEvents(f func(Event)) Option { return func(o *settings) { o.events = f } }

func (o *settings) start() (engine.Engine, error) {
	switch {
	case o.engine == EngineWasm:
		return engine.NewWasm(o.module, o.cacheDir)
	case o.engine != EngineNative:
		return nil, fmt.Errorf("unknown engine %q; use wasm or native", o.engine)
	case o.module != nil:
		return nil, errors.New("the native engine cannot run a module; drop WithModule or use the wasm engine")
	}
	return engine.Native{}, nil
}
