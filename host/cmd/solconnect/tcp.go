package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/solconnect/solconnect/host/tcppool"
)

// maxTCPLine bounds a line, its end included.
const maxTCPLine = 1 << 20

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

type tcpExchange struct {
	reply []byte
	err   error
}

func (v *tcpVerb) exchangeLines(ctx context.Context) error {
	late, cancel := withGrace(ctx)
	defer cancel()
	// The printer holds one exchange, and this queue the others, in order.
	pending := make(chan chan tcpExchange, min(v.concurrency, 1<<16)-1)
	var inputErr error
	go func() {
		defer close(pending)
		for input := bufio.NewReader(v.stdin); ; {
			line, err := readTCPLine(input)
			if err != nil {
				inputErr = err
				return
			}
			result := make(chan tcpExchange, 1)
			select {
			case pending <- result:
			case <-late.Done():
				inputErr = context.Cause(late)
				return
			}
			go func() {
				reply, err := v.exchange(ctx, late, line)
				result <- tcpExchange{reply, err}
			}()
		}
	}()

	total, failed := 0, 0
	for {
		var result chan tcpExchange
		select {
		case result = <-pending:
		case <-ctx.Done():
			if len(pending) == 0 {
				return fmt.Errorf("%w after %s", context.Cause(ctx), plural(total, "line"))
			}
			continue
		}
		if result == nil {
			break
		}
		total++
		if done := <-result; done.err != nil {
			failed++
			v.notef("line %d: %v", total, done.err)
		} else if _, err := v.stdout.Write(done.reply); err != nil {
			return err
		}
	}
	var unread error
	if v.noReply {
		unread = v.endOneWay(ctx)
	}
	switch {
	case !errors.Is(inputErr, io.EOF):
		return errors.Join(fmt.Errorf("line %d and any after it were not sent: %w", total+1, inputErr), unread)
	case failed > 0:
		return errors.Join(fmt.Errorf("%d of %s failed", failed, plural(total, "line")), unread)
	}
	return unread
}

// endOneWay closes the pooled connections in order, and fails if the server has
// written to any or hung up early. Either can end in a reset, which destroys
// lines that were written without an error and are still on their way.
func (v *tcpVerb) endOneWay(ctx context.Context) error {
	var disturbed int64
	deadline := time.Now().Add(grace)
	for v.resource.Stats().Idle > 0 {
		conn, err := v.open(ctx)
		if err != nil {
			return fmt.Errorf("the last lines may not have been read: %w", err)
		}
		_ = conn.SetDeadline(deadline) // if these fail, so does the read
		_ = conn.CloseWrite()
		if n, err := io.Copy(io.Discard, conn); n > 0 || err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			disturbed++
		}
		conn.Close()
	}
	if disturbed += v.resource.Stats().Stale; disturbed > 0 {
		return fmt.Errorf("the server answered on or closed %s, so it may not have read every line; leave out --no-reply, or turn pooling off",
			plural(int(disturbed), "pooled connection"))
	}
	return nil
}

// exchange does not start once ctx has ended, and is cut short when late does.
// It never tries again: the server may have acted on the line.
func (v *tcpVerb) exchange(ctx, late context.Context, line []byte) ([]byte, error) {
	conn, err := v.open(ctx)
	if err != nil {
		return nil, fmt.Errorf("not sent: %w", err)
	}
	defer conn.Close()
	defer context.AfterFunc(late, func() { conn.Discard() })() //nolint:errcheck // the exchange reports it
	if v.timeout > 0 {
		_ = conn.SetDeadline(time.Now().Add(v.timeout)) // if it fails, so does the write
	}
	if _, err := conn.Write(line); err != nil || v.noReply {
		return nil, err
	}
	replies := bufio.NewReader(conn)
	reply, err := readTCPLine(replies)
	if err != nil || replies.Buffered() > 0 {
		_ = conn.Discard() // the rest of this reply must not answer another line
	}
	if errors.Is(err, io.EOF) {
		err = errors.New("the server closed the connection")
	}
	if err != nil {
		return nil, fmt.Errorf("sent, but no reply: %w", err)
	}
	return reply, nil
}

// readTCPLine returns a line with its end as it came, or with \n if the stream
// ended in its place.
func readTCPLine(r *bufio.Reader) ([]byte, error) {
	var line []byte
	for {
		part, err := r.ReadSlice('\n')
		switch line = append(line, part...); {
		case len(line) > maxTCPLine:
			return nil, errors.New("the line is over the limit of 1 MiB")
		case errors.Is(err, io.EOF) && len(line) > 0:
			return append(line, '\n'), nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return line, err
		}
	}
}
