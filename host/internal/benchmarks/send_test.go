//go:build peers && linux

package benchmarks

import (
	"fmt"
	"testing"

	"github.com/solconnect/solconnect/host"
)

const (
	wasm      = "solconnect, wasm"
	native    = "solconnect, native"
	unshared  = "solconnect, wasm, unshared"
	pipelined = "go-amqp, pipelined"
	looped    = "go-amqp, Send"
	protonC   = "Proton C"
)

var (
	persistent = load{window: 255, size: 256, senders: 1}
	direct     = load{size: 256, senders: 1}
	alone      = load{window: 255, size: 256, senders: 1, singly: true}
	crowd      = load{window: 255, size: 256, senders: 64, singly: true}

	loads = []load{
		persistent,
		{window: 5, size: 256, senders: 1},
		direct,
		{window: 255, size: 4 << 10, senders: 1},
		{window: 5, size: 4 << 10, senders: 1},
		{size: 4 << 10, senders: 1},
		{window: 255, size: 1 << 20, senders: 1},
		{window: 5, size: 1 << 20, senders: 1},
		{size: 1 << 20, senders: 1},
		{window: 255, size: 256, senders: 1, topics: 1},
		{window: 255, size: 256, senders: 1, topics: 10_000},
		{size: 256, senders: 1, topics: 10_000},
		alone,
		{window: 255, size: 256, senders: 8, singly: true},
		crowd,
	}
)

func BenchmarkSend(b *testing.B) {
	sender := buildProton(b)
	onEachBroker(b, func(b *testing.B, to *broker) {
		got := map[load]map[string]sample{}
		for _, l := range loads {
			b.Run(l.String(), func(b *testing.B) {
				got[l] = compare(b, to.name+": "+l.String(), l.senders*l.batch(), senders(b, to, l, sender))
			})
		}
		fmt.Printf("\n| %s, wasm engine, 256 bytes | Ratio | Aim |\n|---|--:|---|\n", to.name)
		ours := got[persistent][wasm].perSecond
		ratio("Persistent, over pipelined go-amqp", ours, got[persistent][pipelined].perSecond, "1.15 or more")
		ratio("Persistent, over a loop of go-amqp's Send", ours, got[persistent][looped].perSecond, "3.5 or more")
		ratio("Direct, over go-amqp", got[direct][wasm].perSecond, got[direct][looped].perSecond, "1.3 or more")
		ratio("Persistent, over the native engine", ours, got[persistent][native].perSecond, "0.85 or more")
		ratio("Direct, over the native engine", got[direct][wasm].perSecond, got[direct][native].perSecond, "0.85 or more")
		ratio("64 senders of single documents, over one of batches", got[crowd][wasm].perSecond, ours, "0.6 or more")
		ratio("Single documents, shared over unshared", got[alone][wasm].perSecond, got[alone][unshared].perSecond, "5 or more")
		ratio("A lone Send's p50 latency, over go-amqp's", got[alone][wasm].p50Micros, got[alone][looped].p50Micros, "1.3 or less")
		ratio("Persistent, over Proton C", ours, got[persistent][protonC].perSecond, "")
		fmt.Println()
	})
}

func senders(b *testing.B, to *broker, l load, protonSender string) []client {
	hand := newByHand(b, to, l)
	clients := []client{{wasm, solconnect(b, to, l, host.EngineWasm, true)}, {native, solconnect(b, to, l, host.EngineNative, true)}}
	if l == alone {
		clients = append(clients, client{unshared, solconnect(b, to, l, host.EngineWasm, false)})
	}
	if l.window > 0 && !l.singly {
		clients = append(clients, client{pipelined, hand.pipeline})
	}
	return append(clients, client{looped, hand.loop}, client{protonC, proton(protonSender, to, l)})
}
