package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/solconnect/solconnect/host/devbroker"
)

func TestTheExampleReportsWhatTheBrokerDidWithEachMessage(t *testing.T) {
	broker, err := devbroker.Start(devbroker.Config{Queues: []devbroker.Queue{{Name: "orders", MaxDepth: 1}}})
	if err != nil {
		t.Fatal(err)
	}
	defer broker.Close()
	file := filepath.Join(t.TempDir(), "connection.yaml")
	if err := os.WriteFile(file, []byte("host: "+broker.URL()), 0o600); err != nil {
		t.Fatal(err)
	}

	var out strings.Builder
	err = publish(t.Context(), &out, file, "orders", []string{"first", "second"})
	if err == nil || out.String() != "first: accepted\nsecond: rejected\n" {
		t.Errorf("printed %q and returned %v", &out, err)
	}
	if held := broker.Messages("orders"); len(held) != 1 || string(held[0].Body) != "first" {
		t.Errorf("the queue holds %v", held)
	}
}
