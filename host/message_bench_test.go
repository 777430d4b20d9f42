package host

import (
	"testing"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/host/internal/amqpfields"
	"github.com/solconnect/solconnect/host/internal/engine"
)

func typicalMessage() Message {
	return Message{Body: make([]byte, 256), Properties: map[string]any{"region": "emea", "attempt": 3, "urgent": true}}
}

// BenchmarkMapping measures a whole call of to_amqp and from_amqp, the host's
// encoding and decoding included.
func BenchmarkMapping(b *testing.B) {
	wasm, err := engine.NewWasm(nil, "")
	if err != nil {
		b.Fatal(err)
	}
	defer wasm.Close()
	for _, c := range []struct {
		name   string
		engine engine.Engine
		batch  int
	}{{"wasm/1", wasm, 1}, {"wasm/256", wasm, 256}, {"native/256", engine.Native{}, 256}} {
		m := typicalMessage()
		mapping := &abi.Mapping{QueuePrefix: "queue://", TopicPrefix: "topic://"}
		to := abi.ToAMQPRequest{Mapping: mapping, Mode: abi.ModePersistent, Destination: Queue("orders"), NowMs: 1 << 40,
			IDPrefix: "5f0c2a9e41d7b386-", FirstID: 100_000, Messages: make([]abi.Message, c.batch)}
		for i := range to.Messages {
			if err := m.toABI(&to.Messages[i]); err != nil {
				b.Fatal(err)
			}
		}
		var mapped abi.ToAMQPResult
		if err := engine.Call(c.engine, abi.OpToAMQP, &to, &mapped); err != nil || len(mapped.Failures) > 0 {
			b.Fatal(err, mapped.Failures)
		}
		from := abi.FromAMQPRequest{Mapping: mapping, Source: Queue("orders"), Messages: mapped.Messages}
		for _, call := range []struct {
			op  string
			run func() error
		}{
			{abi.OpToAMQP, func() error { return engine.Call(c.engine, abi.OpToAMQP, &to, &mapped) }},
			{abi.OpFromAMQP, func(out *abi.FromAMQPResult) func() error {
				return func() error { return engine.Call(c.engine, abi.OpFromAMQP, &from, out) }
			}(new(abi.FromAMQPResult))},
		} {
			b.Run(call.op+"/"+c.name, func(b *testing.B) {
				for b.Loop() {
					if err := call.run(); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*c.batch), "ns/message")
			})
		}
	}
}

func BenchmarkMappingInTheHost(b *testing.B) {
	m := typicalMessage()
	var described abi.Message
	var encoder amqpfields.Encoder
	fields := abi.AMQPMessage{To: Queue("orders"), Durable: true, MessageID: "id-1"}
	b.ReportAllocs()
	for b.Loop() {
		if err := m.toABI(&described); err != nil {
			b.Fatal(err)
		}
		fields.Properties = described.Properties
		if _, err := encoder.Head(&fields, len(m.Body)); err != nil {
			b.Fatal(err)
		}
	}
}
