package engine

import "github.com/solconnect/solconnect/core"

// Native is the core compiled into this program. It has no start-up cost.
type Native struct{}

// Exchange implements Engine.
func (Native) Exchange(request []byte) ([]byte, error) {
	return core.Dispatch(make([]byte, 0, min(len(request)+len(request)/2+64, 1<<20)), request), nil
}

// Close implements Engine.
func (Native) Close() error { return nil }
