package tcppool

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/semaphore"
)

// BenchmarkOpenAndClose times a retrieval from the pool, stale check included,
// and reports how many times longer a fresh dial on loopback takes.
func BenchmarkOpenAndClose(b *testing.B) {
	l := listen(b)
	defer l.Close()
	go func() {
		for {
			conn, err := l.Accept()
			if err != nil {
				return
			}
			conn.Close()
		}
	}()
	cycle := func(r *Resource) {
		conn, err := r.Open(b.Context())
		if err != nil {
			b.Fatal(err)
		}
		conn.Close()
	}

	// Few enough dials that the system does not run short of local ports.
	const dials = 2000
	fresh, start := resource(b, l), time.Now()
	for range dials {
		cycle(fresh)
	}
	dialNs := float64(time.Since(start)) / dials

	pooled := pool(b, startServer(b))
	b.ReportAllocs()
	for b.Loop() {
		cycle(pooled)
	}
	equal(b, "connections made by the pool", pooled.Stats().Dialed, 1)
	b.ReportMetric(dialNs, "ns/dial")
	b.ReportMetric(dialNs*float64(b.N)/float64(b.Elapsed()), "dial/pooled")
}

// BenchmarkWaiters times a turn (wait, stale check, close, hand-over) in a pool
// of one with a queue of constant length. The work of a turn does not depend on
// that length, but 10,000 goroutines no longer fit in the processor's caches;
// the bare semaphore shows what that alone costs.
func BenchmarkWaiters(b *testing.B) {
	for _, waiters := range []int{100, 10_000} {
		b.Run(fmt.Sprint("pool/", waiters), func(b *testing.B) {
			r := pool(b, startServer(b), "max_connections=1", "max_wait_ms=600000")
			takeTurns(b, waiters, func(ctx context.Context, turn func()) {
				conn, err := r.Open(ctx)
				if err == nil {
					turn()
					conn.Close()
				}
			})
		})
		b.Run(fmt.Sprint("bare_semaphore/", waiters), func(b *testing.B) {
			permits := semaphore.NewWeighted(1)
			takeTurns(b, waiters, func(ctx context.Context, turn func()) {
				ctx, cancel := context.WithCancel(ctx)
				defer cancel()
				if permits.Acquire(ctx, 1) == nil {
					turn()
					permits.Release(1)
				}
			})
		})
	}
}

// takeTurns times b.N turns. exclusively calls turn while it holds the one slot.
func takeTurns(b *testing.B, waiters int, exclusively func(ctx context.Context, turn func())) {
	var started, running sync.WaitGroup
	started.Add(waiters)
	done, finish := context.WithCancel(context.Background())
	defer finish()
	turns := -2 * waiters // the first rounds, in which stacks grow, are not timed
	turn := func() {
		started.Wait()
		switch turns++; turns {
		case 0:
			b.ResetTimer()
		case b.N:
			b.StopTimer()
			finish()
		}
	}
	b.ReportAllocs()
	for range waiters {
		// Each has a context of its own, as each request of a server has.
		ctx, cancel := context.WithCancel(context.Background())
		context.AfterFunc(done, cancel)
		running.Go(func() {
			for started.Done(); ctx.Err() == nil; {
				exclusively(ctx, turn)
			}
		})
	}
	running.Wait()
}
