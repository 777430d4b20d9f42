package engine

import (
	"slices"
	"testing"

	"github.com/solconnect/solconnect/abi"
)

// BenchmarkMapping times the calls that every message goes through, with the host's
// encoding and decoding, for batches of 256 messages with three properties.
func BenchmarkMapping(b *testing.B) {
	const batch = 256
	message := abi.Message{BodyLength: 256, Properties: []abi.Property{
		{Name: "region", Value: "emea"}, {Name: "attempt", Type: abi.TypeInt, Value: "3"}, {Name: "order", Value: "A-1042"}}}
	send := &abi.ToAMQPRequest{Mode: abi.ModePersistent, Destination: "queue://orders", IDPrefix: "bench-", Messages: slices.Repeat([]abi.Message{message}, batch)}
	for name, e := range map[string]Engine{"wasm": builtInWasm(b), "native": Native{}} {
		var sent abi.ToAMQPResult
		if err := Call(e, abi.OpToAMQP, send, &sent); err != nil || len(sent.Failures) > 0 {
			b.Fatal(err, sent.Failures)
		}
		receive, received := &abi.FromAMQPRequest{Source: "queue://orders", Messages: slices.Clone(sent.Messages)}, new(abi.FromAMQPResult)
		for op, call := range map[string]func() error{
			abi.OpToAMQP:   func() error { return Call(e, abi.OpToAMQP, send, &sent) },
			abi.OpFromAMQP: func() error { return Call(e, abi.OpFromAMQP, receive, received) },
		} {
			b.Run(name+"/"+op, func(b *testing.B) {
				for b.Loop() {
					if err := call(); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*batch), "ns/message")
			})
		}
	}
}
