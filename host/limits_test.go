package host_test

import (
	"bytes"
	"testing"

	"github.com/solconnect/solconnect/host"
	"github.com/solconnect/solconnect/host/devbroker"
)

func TestABodyOf64MiBGoesThereAndBackAndOneByteMoreFailsAlone(t *testing.T) {
	r := newRig(t, devbroker.Config{Queues: []devbroker.Queue{{Name: "q", MaxMessageSize: 65 << 20}}})
	c := r.connect()
	over := bytes.Repeat([]byte("x"), 64<<20+1)
	results, _ := c.Send(t.Context(), host.SendOptions{To: host.Queue("q")}, host.Message{Body: over}, host.Message{Body: over[1:]})
	same(t, "outcome past the limit", results[0].Outcome, host.NotSent)
	mentions(t, results[0].Err, "64 MiB")
	if results[1].Outcome != host.Accepted {
		t.Fatalf("at the limit: %+v", results[1])
	}
	got := r.get(c, host.GetOptions{Queue: "q"})
	same(t, "the body came back whole", len(got) == 1 && got[0] == string(over[1:]), true)
}

func TestAGetTakes1000MessagesAndNoMore(t *testing.T) {
	r := newRig(t, devbroker.Config{})
	r.fill(host.Queue("q"), 1001)
	c := r.connect()
	_, err := tryGet(t.Context(), c, host.GetOptions{Queue: "q", Count: 1001})
	mentions(t, err, "1001", "1000")
	sameList(t, "bodies", r.get(c, host.GetOptions{Queue: "q", Count: 1000}), numbers(0, 1000))
}
