package rest

import (
	"reflect"
	"testing"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/host/internal/engine"
)

type countingEngine struct {
	engine.Engine
	calls int
}

func (e *countingEngine) Exchange(request []byte) ([]byte, error) {
	e.calls++
	return e.Engine.Exchange(request)
}

func TestARememberedMappingIsWhatTheCoreWouldAnswer(t *testing.T) {
	core := &countingEngine{Engine: engine.Native{}}
	c, fresh := &Client{Engine: core}, &Client{Engine: engine.Native{}}
	args := abi.ToRESTRequest{Mode: abi.ModePersistent, Destination: "queue://q", IDPrefix: "id-", Messages: []abi.Message{{BodyLength: 9}}}
	m := &args.Messages[0]
	for _, step := range []struct {
		what   string
		change func()
		calls  int
	}{
		{"the first message", func() {}, 1},
		{"a shorter body", func() { m.BodyLength = 0 }, 0},
		{"a body over the limit", func() { m.BodyLength = abi.MaxBodyBytes + 1 }, 2},
		{"the first length", func() { m.BodyLength = 9 }, 0},
		{"a destination", func() { args.Destination = "topic://t" }, 1},
		{"a property", func() { m.Properties = []abi.Property{{Name: "p", Value: "1"}} }, 1},
		{"its value", func() { m.Properties[0].Value = "2" }, 1},
		{"a field that earns a warning", func() { m.MessageType = "t" }, 1},
		{"a wait", func() { args.ReplyWaitMs = 5 }, 1},
		{"timestamps", func() { args.Mapping, args.NowMs = &abi.Mapping{GenerateSendTimestamps: true}, 1 }, 1},
		{"the time", func() { args.NowMs++ }, 1},
		{"an ID", func() { m.MessageID = "mine" }, 1},
		{"no ID, in Direct mode", func() { m.MessageID, args.Mode = "", abi.ModeDirect }, 1},
		{"text", func() { m.Text = true }, 1},
		{"invalid text", func() { m.InvalidUTF8 = true }, 2},
	} {
		step.change()
		core.calls = 0
		for range 2 {
			args.FirstID++
			got, err := c.Map(&args)
			want, _ := fresh.ask(&args)
			if err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s: got %+v (%v), want %+v", step.what, got, err, want)
			}
		}
		if core.calls != step.calls {
			t.Errorf("%s: %d calls of the core for two messages, want %d", step.what, core.calls, step.calls)
		}
	}
}
