package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
)

type tcpRun struct {
	status         int
	stdout, stderr string
}

func runTCP(ctx context.Context, input io.Reader, args ...string) tcpRun {
	var stdout, stderr strings.Builder
	status := newApp(input, &stdout, &stderr).run(ctx, append([]string{"tcp"}, args...))
	return tcpRun{status, stdout.String(), stderr.String()}
}

func (r tcpRun) want(t *testing.T, status int, stdout string, notes ...string) {
	t.Helper()
	if r.status != status || r.stdout != stdout {
		t.Fatalf("got status %d and output %.200q, want %d and %.200q\n%s", r.status, r.stdout, status, stdout, r.stderr)
	}
	for _, note := range notes {
		if !strings.Contains(r.stderr, note) {
			t.Errorf("standard error lacks %q:\n%s", note, r.stderr)
		}
	}
}

func tcpListener(t *testing.T) net.Listener {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	return l
}

// tcpPeer answers each line, and hangs up on the line "drop".
func tcpPeer(t *testing.T, answer func(line string) string) (address string) {
	l := tcpListener(t)
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			go func() {
				defer conn.Close()
				lines := bufio.NewReader(conn)
				for line, err := lines.ReadString('\n'); err == nil && line != "drop\n"; line, err = lines.ReadString('\n') {
					fmt.Fprint(conn, answer(line))
				}
			}()
		}
	}()
	return l.Addr().String()
}

func TestTCPOpensAConnectionForEachLineAndThePoolReusesIt(t *testing.T) {
	address := tcpPeer(t, strings.ToUpper)
	for pooling, dialed := range map[string]string{"false": `"dialed":4`, "true": `"dialed":1`} {
		runTCP(t.Context(), strings.NewReader("a\r\n\nb\nc"), address, "--lines", "--stats", "--set", "tcp.pooling="+pooling).
			want(t, 0, "A\r\n\nB\nC\n", dialed)
	}
}

func TestTCPRunsExchangesAtOnceAndPrintsThemInOrder(t *testing.T) {
	var arrived sync.WaitGroup
	arrived.Add(4)
	address := tcpPeer(t, func(line string) string {
		arrived.Done()
		arrived.Wait()
		return line
	})
	runTCP(t.Context(), strings.NewReader("1\n2\n3\n4\n"), address, "--lines", "--concurrency", "4").want(t, 0, "1\n2\n3\n4\n")
}

func TestTCPNamesEachLineThatFailedAndGoesOn(t *testing.T) {
	runTCP(t.Context(), strings.NewReader("a\ndrop\nb\n"), tcpPeer(t, strings.ToUpper), "--lines", "--set", "tcp.pooling=true").
		want(t, 1, "A\nB\n", "line 2: sent, but no reply: the server closed", "1 of 3 lines failed")

	gone := tcpListener(t)
	gone.Close()
	runTCP(t.Context(), strings.NewReader("a\n"), gone.Addr().String(), "--lines").want(t, 1, "", "line 1: not sent")

	silent := tcpPeer(t, func(string) string { return "" })
	runTCP(t.Context(), strings.NewReader("a\n"), silent, "--lines", "--timeout", "200ms").want(t, 1, "", "line 1:", "timeout")
	runTCP(t.Context(), strings.NewReader("a\n"), silent, "--lines", "--no-reply").want(t, 0, "")
}

func TestTCPNeverPrintsTheRestOfOneReplyAsTheNext(t *testing.T) {
	address := tcpPeer(t, func(line string) string { return line + "more\n" })
	runTCP(t.Context(), strings.NewReader("a\nb\n"), address, "--lines", "--stats", "--set", "tcp.pooling=true").
		want(t, 0, "a\nb\n", `"discarded":2`)
}

func TestTCPTakesAURLAndSettingsWithoutTheirSection(t *testing.T) {
	runTCP(t.Context(), strings.NewReader("a\nb\n"), "tcp://"+tcpPeer(t, strings.ToUpper), "--lines", "--set", "pooling=true", "--stats").
		want(t, 0, "A\nB\n", `"reused":1`)
}

func TestTCPFailsWhenOneWayLinesMayHaveBeenLost(t *testing.T) {
	oneWay := func(input string, answer func(string) string) tcpRun {
		return runTCP(t.Context(), strings.NewReader(input), tcpPeer(t, answer), "--lines", "--no-reply", "--set", "pooling=true")
	}
	read := make(chan string, 2)
	oneWay("a\nb\n", func(line string) string { read <- line; return "" }).want(t, 0, "")
	if got := <-read + <-read; got != "a\nb\n" {
		t.Errorf("the server read %q", got)
	}
	oneWay("a\nb\n", strings.ToUpper).want(t, 1, "", "may not have read every line")
}

func TestTCPTakesALineOfOneMiBAndRefusesALongerOne(t *testing.T) {
	line := strings.Repeat("x", maxTCPLine-1) + "\n"
	runTCP(t.Context(), strings.NewReader(line+"x"+line), tcpPeer(t, strings.ToLower), "--lines").
		want(t, 1, line, "line 2 and any after it were not sent", "1 MiB")
}

func TestTCPWithoutLinesSendsAllTheInputOverOneConnection(t *testing.T) {
	runTCP(t.Context(), strings.NewReader("a\nb\n"), tcpPeer(t, strings.ToUpper), "--stats").want(t, 0, "A\nB\n", `"dialed":1`)
}

func TestTCPInterruptedWhileInputIsOpenFinishesTheExchangeUnderWay(t *testing.T) {
	ctx, interrupt := context.WithCancelCause(t.Context())
	address := tcpPeer(t, func(line string) string {
		interrupt(errInterrupted)
		return line
	})
	open, keep := io.Pipe()
	defer keep.Close()
	runTCP(ctx, io.MultiReader(strings.NewReader("a\n"), open), address, "--lines").want(t, 1, "a\n", "interrupted after 1 line")
}

func TestTCPListenPrintsAndEchoesEachLine(t *testing.T) {
	free := tcpListener(t)
	free.Close()
	address := free.Addr().String()
	notes, stderr := io.Pipe()
	defer stderr.Close()
	var stdout strings.Builder
	status := make(chan int)
	go func() {
		status <- newApp(nil, &stdout, stderr).run(t.Context(), []string{"tcp", "--listen", "--count", "3", address})
	}()
	if first, _ := bufio.NewReader(notes).ReadString('\n'); first != "listening on "+address+"\n" {
		t.Fatalf("the server said %q", first)
	}
	notes.Close()
	runTCP(t.Context(), strings.NewReader("a\nb\nc\n"), address, "--lines").want(t, 0, "a\nb\nc\n")
	ended := <-status
	tcpRun{status: ended, stdout: stdout.String()}.want(t, 0, "a\nb\nc\n")
}

func TestTCPSaysWhatIsWrongWithItsCommandLine(t *testing.T) {
	runTCP(t.Context(), nil).want(t, 2, "", "HOST:PORT")
	runTCP(t.Context(), nil, "localhost").want(t, 2, "", "HOST:PORT")
	runTCP(t.Context(), nil, "localhost:1", "--concurrency", "2").want(t, 2, "", "--lines")
	runTCP(t.Context(), nil, "localhost:1", "--count", "2").want(t, 2, "", "--listen")
	runTCP(t.Context(), nil, "--host", "localhost", "--set", "port=1").want(t, 2, "", "--host names a broker")
	runTCP(t.Context(), nil, "localhost:70000").want(t, 1, "", "tcp.port")
}
