package host_test

import (
	"testing"

	"github.com/solconnect/solconnect/host"
	"github.com/solconnect/solconnect/wasm"
)

func TestWithModuleRunsTheModuleThatItIsGiven(t *testing.T) {
	h, err := host.New(host.WithModule(wasm.Module()))
	if err != nil {
		t.Fatal(err)
	}
	defer h.Close()
	report, err := h.Validate(host.Config{Host: "amqps://broker.example"})
	if err != nil || !report.Valid {
		t.Fatalf("got %+v and %v", report, err)
	}

	_, err = host.New(host.WithModule([]byte("\x00asm\x01\x00\x00\x00")))
	mentions(t, err, "solconnect_abi_version")
	_, err = host.New(host.WithModule(wasm.Module()), host.WithEngine(host.EngineNative))
	mentions(t, err, "the native engine cannot run a module")
}
