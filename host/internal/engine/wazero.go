package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/solconnect/solconnect/abi"
)

const (
	maxInstances = 4
	// Wasm memory never shrinks, so an instance that one large request has grown
	// past this is dropped.
	maxKeptMemory = 64 << 20
)

// ErrClosed is returned by an engine that has been closed.
var ErrClosed = errors.New("the engine is closed")

// Wasm runs the module in wazero, on a small pool of instances.
type Wasm struct {
	program *program
	// slots holds one entry per instance that may exist; nil is one not made yet.
	// Whoever takes an entry is its only user until it is put back.
	slots chan *instance
	close sync.Once
}

// NewWasm compiles module, or the built-in one if that is nil, and checks its
// ABI version. Compiled code is kept in cacheDir unless that is empty.
func NewWasm(module []byte, cacheDir string) (*Wasm, error) {
	p, err := load(module, cacheDir)
	if err != nil {
		return nil, err
	}
	first, err := instantiate(p)
	if err != nil {
		return nil, errors.Join(err, p.release())
	}
	w := &Wasm{program: p, slots: make(chan *instance, min(runtime.GOMAXPROCS(0), maxInstances))}
	w.slots <- first
	for range cap(w.slots) - 1 {
		w.slots <- nil
	}
	return w, nil
}

// Exchange implements Engine.
func (w *Wasm) Exchange(request []byte) (reply []byte, err error) {
	if len(request) > abi.MaxRequestBytes {
		return nil, abi.Check(request)
	}
	in, open := <-w.slots
	if !open {
		return nil, ErrClosed
	}
	defer func() { w.slots <- in }()
	if in == nil {
		// An instance is only made when every existing one is busy.
		if in = w.swapForLive(); in == nil {
			if in, err = instantiate(w.program); err != nil {
				return nil, err
			}
		}
	}
	reply, err = in.exchange(request)
	if err != nil || in.memory.Size() > maxKeptMemory {
		_ = in.module.Close(context.Background()) // the core keeps no state, so nothing is lost
		in = nil
	}
	if err != nil {
		return nil, fmt.Errorf("the wasm core trapped and its instance was replaced: %w", err)
	}
	return reply, nil
}

// swapForLive trades the caller's empty slot for an idle instance, if there is one.
func (w *Wasm) swapForLive() *instance {
	for range cap(w.slots) - 1 {
		select {
		case in := <-w.slots:
			w.slots <- nil
			if in != nil {
				return in
			}
		default:
			return nil
		}
	}
	return nil
}

// Close waits for the calls in progress and frees the instances.
func (w *Wasm) Close() (err error) {
	w.close.Do(func() {
		for range cap(w.slots) {
			if in := <-w.slots; in != nil {
				err = errors.Join(err, in.module.Close(context.Background()))
			}
		}
		close(w.slots)
		err = errors.Join(err, w.program.release())
	})
	return err
}

type instance struct {
	module       api.Module
	memory       api.Memory
	buffer, call api.Function
	stack        [1]uint64
}

func instantiate(p *program) (*instance, error) {
	ctx := context.Background()
	module, err := p.runtime.InstantiateModule(ctx, p.compiled, wazero.NewModuleConfig().WithName("").WithStartFunctions("_initialize"))
	if err != nil {
		return nil, fmt.Errorf("starting the wasm core: %w", err)
	}
	in := &instance{module: module, memory: module.ExportedMemory("memory"), buffer: module.ExportedFunction(abi.ExportBuffer), call: module.ExportedFunction(abi.ExportCall)}
	if err := in.checkVersion(); err != nil {
		return nil, errors.Join(err, module.Close(ctx))
	}
	return in, nil
}

func (in *instance) checkVersion() error {
	version := in.module.ExportedFunction(abi.ExportVersion)
	if version == nil {
		return fmt.Errorf("the module is not a solconnect core: it does not export %s", abi.ExportVersion)
	}
	if err := version.CallWithStack(context.Background(), in.stack[:]); err != nil {
		return fmt.Errorf("asking the module for its ABI version: %w", err)
	}
	major, minor := int(uint16(in.stack[0]>>16)), int(uint16(in.stack[0]))
	if major != abi.Major || minor < abi.Minor {
		return fmt.Errorf("the module has ABI version %d.%d, but this host needs ABI version %d.%d or a later %d.x; build both from one release",
			major, minor, abi.Major, abi.Minor, abi.Major)
	}
	if in.memory == nil || in.buffer == nil || in.call == nil {
		return fmt.Errorf("the module must export memory, %s and %s", abi.ExportBuffer, abi.ExportCall)
	}
	return nil
}

func (in *instance) exchange(request []byte) ([]byte, error) {
	ctx := context.Background()
	in.stack[0] = uint64(len(request))
	if err := in.buffer.CallWithStack(ctx, in.stack[:]); err != nil {
		return nil, err
	}
	if at := uint32(in.stack[0]); at == 0 || !in.memory.Write(at, request) {
		return nil, errors.New("it gave no room for the request")
	}
	in.stack[0] = uint64(len(request))
	if err := in.call.CallWithStack(ctx, in.stack[:]); err != nil {
		return nil, err
	}
	reply, ok := in.memory.Read(uint32(in.stack[0]>>32), uint32(in.stack[0]))
	if !ok {
		return nil, errors.New("its reply lies outside its memory")
	}
	return bytes.Clone(reply), nil
}
