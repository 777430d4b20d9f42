// Command publish sends each of its arguments to a queue, as a persistent message.
//
//	go run ./examples/publish connection.yaml orders first second
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/solconnect/solconnect/host"
)

func main() {
	if len(os.Args) < 4 {
		log.Fatal("usage: publish CONNECTION-FILE QUEUE TEXT...")
	}
	if err := publish(context.Background(), os.Stdout, os.Args[1], os.Args[2], os.Args[3:]); err != nil {
		log.Fatal(err)
	}
}

func publish(ctx context.Context, out io.Writer, file, queue string, texts []string) (err error) {
	cfg, err := host.LoadConfig(file)
	if err != nil {
		return err
	}
	h, err := host.New() // one for the whole process
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, h.Close()) }()
	conn, err := h.Connection(cfg)
	if err != nil {
		return err
	}

	var messages []host.Message
	for _, text := range texts {
		messages = append(messages, host.Message{Body: []byte(text), Text: true})
	}
	// There is a result for every message, even when err is not nil.
	results, err := conn.Send(ctx, host.SendOptions{To: host.Queue(queue)}, messages...)
	for i, result := range results {
		fmt.Fprintf(out, "%s: %s\n", texts[i], result.Outcome)
	}
	return err
}
