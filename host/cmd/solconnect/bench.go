package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/host"
)

const (
	windowKey  = "PUB_ACK_WINDOW_SIZE"
	benchTopic = "solconnect/bench"
	// A smaller window leaves fewer documents in doubt when a connection fails, so
	// it wins unless it costs more than this share of the throughput.
	goodEnough = 0.95
)

type benchFlags struct {
	app        *app
	connection *connectionFlags
	destinationFlags
	mode                            string
	size, concurrency, batch, count int
	duration, ttl                   time.Duration
	windows                         []int
	json                            bool
}

// benchStep is one measurement. Latency is that of a whole Send.
type benchStep struct {
	Window    int     `json:"pub_ack_window_size,omitempty"`
	Messages  int     `json:"messages"`
	Seconds   float64 `json:"seconds"`
	PerSecond float64 `json:"messages_per_second"`
	P50       float64 `json:"p50_ms"`
	P99       float64 `json:"p99_ms"`
}

type benchReport struct {
	Destination string      `json:"destination"`
	Mode        string      `json:"mode"`
	Size        int         `json:"body_bytes"`
	Concurrency int         `json:"concurrency"`
	Batch       int         `json:"batch"`
	Steps       []benchStep `json:"steps"`
	Recommended int         `json:"recommended_pub_ack_window_size,omitempty"`
}

func benchCommand(a *app) *cobra.Command {
	b := &benchFlags{app: a}
	cmd := &cobra.Command{
		Use:   "bench [--queue Q | --topic T]",
		Short: "Measure throughput and latency on your broker",
		Long: `Bench publishes as fast as it can over one shared connection, once for each value
of PUB_ACK_WINDOW_SIZE, and recommends the smallest that comes within 5% of the
best. Give it your own --concurrency, --batch and --size. Direct mode and REST
have no window, so they get one measurement.

The messages are real, and bench does not take them back. They go to the topic
` + benchTopic + ` unless you name another destination. A broker stores nothing for
a topic that no queue subscribes to, so name a scratch queue to include its disk.`,
		Example: `  solconnect bench -c test.yaml
  solconnect bench -c test.yaml --queue scratch --concurrency 64 --size 4096 --ttl 1m
  solconnect bench -c test.yaml --windows 5,50,255 --duration 10s --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return b.run(cmd.Context()) },
	}
	b.connection = a.connectionFlags(cmd)
	b.add(cmd)
	choiceFlag(cmd, &b.mode, "mode", "the delivery mode", abi.ModePersistent, abi.ModeDirect)
	countFlag(cmd, &b.size, "size", 256, "N bytes in each body")
	countFlag(cmd, &b.concurrency, "concurrency", 16, "N Sends at once")
	countFlag(cmd, &b.batch, "batch", 1, "N documents in each Send")
	countFlag(cmd, &b.count, "count", 0, "end each measurement early, after N messages")
	durationFlag(cmd, &b.duration, "duration", time.Second, "how long each measurement lasts")
	durationFlag(cmd, &b.ttl, "ttl", 0, "how long each message lives")
	cmd.Flags().IntSliceVar(&b.windows, "windows", nil, "the window `SIZES` to try (default: the configured one, and from 1 to what the load can fill)")
	cmd.Flags().BoolVar(&b.json, "json", false, "print the figures as JSON")
	return cmd
}

func (b *benchFlags) run(ctx context.Context) error {
	switch {
	case b.size > abi.MaxBodyBytes:
		return usagef("--size: %w", errBodyTooLarge)
	case b.duration == 0:
		return usagef("--duration must be above 0")
	case b.concurrency > 10_000 || b.batch > 100_000:
		return usagef("the limits are 10000 for --concurrency and 100000 for --batch")
	case slices.ContainsFunc(b.windows, func(w int) bool { return w < 1 || w > 255 }):
		return usagef("--windows takes sizes from 1 to 255")
	}
	h, cfg, settings, err := b.connection.open()
	if err != nil {
		return err
	}
	report := benchReport{Destination: cmp.Or(b.destination(), host.Topic(benchTopic)), Mode: b.mode, Size: b.size, Concurrency: b.concurrency, Batch: b.batch}
	batch := slices.Repeat([]host.Message{{Destination: report.Destination, Body: make([]byte, b.size), TTL: b.ttl}}, b.batch)
	if usesAMQP(settings) {
		cfg.Set(shareKey, "true")
	}
	windows := []int{0}
	if usesAMQP(settings) && b.mode == abi.ModePersistent {
		windows = b.sweep(settings.PubAckWindowSize)
	}
	for _, window := range windows {
		if window > 0 {
			cfg.Set(windowKey, strconv.Itoa(window))
		}
		conn, err := h.Connection(cfg)
		if err != nil {
			return err
		}
		step, err := b.measure(ctx, conn, batch)
		if err != nil {
			return err
		}
		step.Window = window
		report.Steps = append(report.Steps, step)
		if err := b.printStep(report); err != nil {
			return err
		}
	}
	report.Recommended = recommend(report.Steps)
	return b.printEnd(report, settings.PubAckWindowSize)
}

// sweep stops at the most documents that the load can have unconfirmed, since
// beyond that a difference would be noise.
func (b *benchFlags) sweep(configured int) []int {
	windows := slices.Clone(b.windows)
	if len(windows) == 0 {
		most := min(b.concurrency*b.batch, 255)
		windows = []int{configured, most}
		for window := 1; window < most; window *= 2 {
			windows = append(windows, window)
		}
	}
	slices.Sort(windows)
	return slices.Compact(windows)
}

func (b *benchFlags) measure(ctx context.Context, conn *host.Connection, batch []host.Message) (benchStep, error) {
	options := host.SendOptions{Mode: host.Mode(b.mode)}
	if _, err := conn.Send(ctx, options, batch[0]); err != nil { // so that connecting is not timed
		return benchStep{}, err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var claimed, sent atomic.Int64
	var senders sync.WaitGroup
	latencies := make([][]time.Duration, b.concurrency)
	start := time.Now()
	for sender := range b.concurrency {
		senders.Go(func() {
			for before := time.Now(); ctx.Err() == nil; {
				n := len(batch)
				if b.count > 0 {
					if n = min(n, b.count+n-int(claimed.Add(int64(n)))); n <= 0 {
						return
					}
				}
				if _, err := conn.Send(ctx, options, batch[:n]...); err != nil {
					fail(err)
					return
				}
				after := time.Now()
				sent.Add(int64(n))
				latencies[sender], before = append(latencies[sender], after.Sub(before)), after
				if after.Sub(start) >= b.duration {
					return
				}
			}
		})
	}
	senders.Wait()
	seconds := max(time.Since(start), time.Nanosecond).Seconds()
	if ctx.Err() != nil {
		return benchStep{}, context.Cause(ctx)
	}
	all := slices.Concat(latencies...)
	slices.Sort(all)
	return benchStep{
		Messages: int(sent.Load()), Seconds: seconds, PerSecond: float64(sent.Load()) / seconds,
		P50: percentile(all, 50).Seconds() * 1000, P99: percentile(all, 99).Seconds() * 1000,
	}, nil
}

// percentile is by nearest rank.
func percentile(sorted []time.Duration, p int) time.Duration {
	return sorted[(len(sorted)*p+99)/100-1]
}

// recommend takes steps in the order of their windows.
func recommend(steps []benchStep) int {
	best := slices.MaxFunc(steps, func(a, b benchStep) int { return cmp.Compare(a.PerSecond, b.PerSecond) })
	return steps[slices.IndexFunc(steps, func(s benchStep) bool { return s.PerSecond >= goodEnough*best.PerSecond })].Window
}

// printStep prints the newest step, so that a long sweep shows its progress.
func (b *benchFlags) printStep(r benchReport) error {
	if b.json {
		return nil
	}
	var text string
	if len(r.Steps) == 1 {
		text = fmt.Sprintf("%s to %s: %d-byte bodies, %d to a Send, %s at once\n\n%6s %10s %12s %9s %9s\n",
			r.Mode, r.Destination, r.Size, r.Batch, plural(r.Concurrency, "Send"), "window", "messages", "messages/s", "p50 ms", "p99 ms")
	}
	step, window := r.Steps[len(r.Steps)-1], "-"
	if step.Window > 0 {
		window = strconv.Itoa(step.Window)
	}
	_, err := fmt.Fprintf(b.app.stdout, "%s%6s %10d %12.0f %9.3f %9.3f\n", text, window, step.Messages, step.PerSecond, step.P50, step.P99)
	return err
}

func (b *benchFlags) printEnd(r benchReport, configured int) (err error) {
	if b.json {
		return b.app.printJSON(r)
	}
	if r.Recommended > 0 {
		_, err = fmt.Fprintf(b.app.stdout, "\nRecommended: %s=%d, the smallest within 5%% of the best. It is now %d.\n", windowKey, r.Recommended, configured)
	}
	return err
}
