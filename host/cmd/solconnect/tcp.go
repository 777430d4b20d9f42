package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/solconnect/solconnect/host/tcppool"
)

type tcpVerb struct {
	*app
	resource *tcppool.Resource

	lines, listen, noReply, stats bool
	concurrency, count            int
	timeout                       time.Duration
}

func tcpCommand(a *app) *cobra.Command {
	v := &tcpVerb{app: a}
	cmd := &cobra.Command{
		Use:   "tcp [HOST:PORT]",
		Short: "Exchange lines with a plain TCP server, or be one",
		Long: `Use the tcp section of the connection file; HOST:PORT replaces its address.

With --lines, each line of standard input opens a connection, is written, has
the line that comes back printed, and closes the connection. Replies are printed
in the order of the input. Without --lines, all of the input goes over one
connection, and all that comes back is printed.

With --listen, print each line that a client sends, and echo it.`,
		Example: `  solconnect tcp --listen localhost:7000
  seq 1000 | solconnect tcp localhost:7000 --lines --concurrency 8 --set pooling=true --stats`,
		Args: cobra.MaximumNArgs(1),
	}
	connection := a.connectionFlags(cmd)
	for _, o := range overrides { // these describe the broker
		cobra.CheckErr(cmd.PersistentFlags().MarkHidden(o.flag))
	}
	cmd.PersistentFlags().Lookup("set").Usage = "set one of the tcp section's settings, as `KEY=VALUE` or tcp.KEY=VALUE (repeatable)"
	cmd.Flags().BoolVar(&v.lines, "lines", false, "one exchange for each line of input")
	cmd.Flags().BoolVar(&v.listen, "listen", false, "be the server")
	cmd.Flags().BoolVar(&v.noReply, "no-reply", false, "lines go one way: the client awaits no reply, the server sends none")
	cmd.Flags().BoolVar(&v.stats, "stats", false, "write the statistics to standard error at the end")
	countFlag(cmd, &v.concurrency, "concurrency", 1, "with --lines, exchanges at once")
	countFlag(cmd, &v.count, "count", 0, "with --listen, stop after this many lines")
	durationFlag(cmd, &v.timeout, "timeout", 30*time.Second, "how long to wait for a connection, and then for a line's reply; 0 is no limit")
	cmd.MarkFlagsMutuallyExclusive("listen", "concurrency")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case cmd.Flags().Changed("host") && len(args) == 0:
			return usagef("--host names a broker; give the TCP server as HOST:PORT")
		case v.count > 0 && !v.listen:
			return usagef("--count needs --listen")
		case (v.concurrency > 1 || v.noReply) && !v.lines && !v.listen:
			return usagef("--concurrency and --no-reply need --lines")
		}
		if err := v.configure(connection, args); err != nil {
			return err
		}
		defer v.finish()
		switch {
		case v.listen:
			return v.serve(cmd.Context())
		case v.lines:
			return v.exchangeLines(cmd.Context())
		}
		return v.stream(cmd.Context())
	}
	return cmd
}

func (v *tcpVerb) configure(connection *connectionFlags, args []string) error {
	for i, pair := range connection.set {
		if key, _, ok := strings.Cut(pair, "="); ok && key != "" && !strings.Contains(key, ".") {
			connection.set[i] = "tcp." + pair
		}
	}
	if len(args) == 1 {
		host, port, err := net.SplitHostPort(strings.TrimPrefix(args[0], "tcp://"))
		if err != nil {
			return usagef("give the server as HOST:PORT: %w", err)
		}
		connection.set = append(connection.set, "tcp.host="+host, "tcp.port="+port)
	}
	if connection.file == "" && len(connection.set) == 0 {
		return usagef("name the server as HOST:PORT, or in the tcp section of -c FILE")
	}
	cfg, err := connection.load()
	if err != nil {
		return err
	}
	h, err := v.host()
	if err != nil {
		return err
	}
	v.resource, err = tcppool.New(h, cfg)
	return err
}

func (v *tcpVerb) finish() {
	v.resource.Close()
	if v.stats {
		_ = jsonLines(v.stderr).Encode(v.resource.Stats())
	}
}

func (v *tcpVerb) open(ctx context.Context) (*tcppool.Conn, error) {
	if v.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, v.timeout, fmt.Errorf("no connection within --timeout %s", v.timeout))
		defer cancel()
	}
	return v.resource.Open(ctx)
}

// stream copies both ways until the server closes.
func (v *tcpVerb) stream(ctx context.Context) error {
	conn, err := v.open(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	written := make(chan error, 1)
	go func() {
		_, err := io.Copy(conn, v.stdin)
		written <- err
		_ = conn.CloseWrite() // the reader sees a broken connection too
	}()
	_, err = io.Copy(v.stdout, conn)
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return err
	}
	// A server may answer and close before the end of the input has been read.
	select {
	case err := <-written:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(grace):
		return errors.New("the server closed the connection before the input ended")
	}
}
