package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"github.com/solconnect/solconnect/host"
)

// messageWriter prints received messages. It is safe for concurrent use.
type messageWriter struct {
	bodies, sync bool
	stdout       io.Writer

	mu       sync.Mutex
	buffered *bufio.Writer
}

func (a *app) messageWriter(cmd *cobra.Command) *messageWriter {
	w := &messageWriter{stdout: a.stdout, buffered: bufio.NewWriterSize(a.stdout, 64<<10)}
	cmd.Flags().BoolVar(&w.bodies, "bodies", false, "print only each body, and a newline after it")
	cmd.Flags().BoolVar(&w.sync, "sync", false, "when output is a file, force it to disk before acknowledging")
	return w
}

// write returns nil only when every message has left this process, so that its
// caller may acknowledge them. After one failure it always fails.
func (w *messageWriter) write(messages ...*host.Message) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, m := range messages {
		line := m.Body
		if !w.bodies {
			var err error
			if line, err = m.MarshalJSON(); err != nil {
				return err
			}
		}
		_, _ = w.buffered.Write(line) // Flush reports an error
		_ = w.buffered.WriteByte('\n')
	}
	err := w.buffered.Flush()
	if file, ok := w.stdout.(*os.File); ok && w.sync && err == nil {
		if info, statErr := file.Stat(); statErr != nil || info.Mode().IsRegular() {
			err = file.Sync()
		}
	}
	if err != nil {
		return fmt.Errorf("messages could not be written out, so they were not acknowledged: %w", err)
	}
	return nil
}

func (w *messageWriter) writeDeliveries(deliveries []*host.Delivery) error {
	messages := make([]*host.Message, len(deliveries))
	for i, d := range deliveries {
		messages[i] = &d.Message
	}
	return w.write(messages...)
}
