package sessions

import (
	"errors"
	"testing"
)

// A Send that began before Host.Close can get here after it.
func TestAClosedRegistryStartsNoSession(t *testing.T) {
	var r Registry
	cause := errors.New("closed")
	r.Close(cause)
	if s, err := r.Acquire("key", 300, nil); s != nil || !errors.Is(err, cause) {
		t.Errorf("got %v, %v", s, err)
	}
}
