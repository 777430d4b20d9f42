package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/host"
)

const (
	windowKey    = "PUB_ACK_WINDOW_SIZE"
	idleKey      = "SHARED_PUBLISHER_SESSION_TTL_SECS"
	benchTopic   = "solconnect/bench"
	benchRounds  = 3
	maxWindow    = 255
	maxBenchLoad = 1_000_000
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
		Long: `Bench publishes as fast as it can over one shared connection, with each value of
PUB_ACK_WINDOW_SIZE in turn, and recommends the smallest that comes within 5% of
the best. Give it your own --concurrency, --batch and --size. Direct mode and REST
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
	case b.concurrency > 10_000 || b.batch > maxBenchLoad/b.concurrency:
		return usagef("the limits are 10000 for --concurrency, and %d for that times --batch", maxBenchLoad)
	case slices.ContainsFunc(b.windows, func(w int) bool { return w < 1 || w > maxWindow }):
		return usagef("--windows takes sizes from 1 to %d", maxWindow)
	}
	h, cfg, settings, err := b.connection.open()
	if err != nil {
		return err
	}
	trials, err := b.trials(h, cfg, settings)
	if err != nil {
		return err
	}
	report := benchReport{Destination: cmp.Or(b.destination(), host.Topic(benchTopic)), Mode: b.mode, Size: b.size, Concurrency: b.concurrency, Batch: b.batch}
	batch := slices.Repeat([]host.Message{{Destination: report.Destination, Body: make([]byte, b.size), TTL: b.ttl}}, b.batch)
	if err := b.measure(ctx, trials, batch); err != nil {
		return err
	}
	for _, t := range trials {
		report.Steps = append(report.Steps, t.step())
	}
	report.Recommended = recommend(report.Steps, b.load())
	if b.json {
		return b.app.printJSON(report)
	}
	return report.print(b.app.stdout, settings.PubAckWindowSize)
}

// load is the most documents that can be unconfirmed at once.
func (b *benchFlags) load() int { return min(b.concurrency*b.batch, maxWindow) }

// trials returns one for each window, or just one where there is no window.
func (b *benchFlags) trials(h *host.Host, cfg host.Config, settings abi.Settings) ([]*trial, error) {
	windows := []int{0}
	if usesAMQP(settings) {
		cfg.Set(shareKey, "true")
		// Each window has a connection of its own, which counts against the VPN's limit.
		cfg.Set(idleKey, "1")
		if b.mode == abi.ModePersistent {
			windows = b.sweep(settings.PubAckWindowSize)
		}
	}
	var trials []*trial
	for _, window := range windows {
		if window > 0 {
			cfg.Set(windowKey, strconv.Itoa(window))
		}
		conn, err := h.Connection(cfg)
		if err != nil {
			return nil, err
		}
		trials = append(trials, &trial{conn: conn, options: host.SendOptions{Mode: host.Mode(b.mode)}, senders: b.concurrency, window: window})
	}
	if windows[0] == 0 && len(b.windows) > 0 {
		return nil, usagef("--windows needs persistent mode over AMQP; nothing else has a window")
	}
	return trials, nil
}

// sweep stops at the load, since beyond that a difference would be noise.
func (b *benchFlags) sweep(configured int) []int {
	windows := slices.Clone(b.windows)
	if len(windows) == 0 {
		windows = []int{configured, b.load()}
		for window := 1; window < b.load(); window *= 2 {
			windows = append(windows, window)
		}
	}
	slices.Sort(windows)
	return slices.Compact(windows)
}

// measure has the trials take turns, so that a busy moment or a growing queue
// does not count against one window alone.
func (b *benchFlags) measure(ctx context.Context, trials []*trial, batch []host.Message) error {
	bar := b.app.startProgress("measuring", -1)
	defer bar.finish()
	for round := range benchRounds {
		most := math.MaxInt
		if b.count > 0 {
			most = b.count / benchRounds
			if round < b.count%benchRounds {
				most++
			}
		}
		for _, t := range trials {
			before := t.messages
			if err := t.run(ctx, batch, most, b.duration/benchRounds); err != nil {
				return err
			}
			bar.add(t.messages - before)
		}
	}
	return nil
}

// recommend takes steps in the order of their windows. Those from load upwards
// all behave alike, so the first of them stands for the rest.
func recommend(steps []benchStep, load int) int {
	best := slices.MaxFunc(steps, func(a, b benchStep) int { return cmp.Compare(a.PerSecond, b.PerSecond) })
	return steps[slices.IndexFunc(steps, func(s benchStep) bool { return s.PerSecond >= goodEnough*best.PerSecond || s.Window >= load })].Window
}

func (r benchReport) print(out io.Writer, configured int) error {
	var text bytes.Buffer
	fmt.Fprintf(&text, "%s to %s: %d-byte bodies, %d to a Send, %s at once\n\n%6s %10s %12s %9s %9s\n",
		r.Mode, r.Destination, r.Size, r.Batch, plural(r.Concurrency, "Send"), "window", "messages", "messages/s", "p50 ms", "p99 ms")
	for _, step := range r.Steps {
		window := "-"
		if step.Window > 0 {
			window = strconv.Itoa(step.Window)
		}
		fmt.Fprintf(&text, "%6s %10d %12.0f %9.3f %9.3f\n", window, step.Messages, step.PerSecond, step.P50, step.P99)
	}
	if r.Recommended > 0 {
		fmt.Fprintf(&text, "\nRecommended: %s=%d, the smallest that is as good as any for this load. It is now %d.\n", windowKey, r.Recommended, configured)
	}
	_, err := text.WriteTo(out)
	return err
}
