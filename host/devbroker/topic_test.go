package devbroker_test

import (
	"strings"
	"testing"

	"github.com/solconnect/solconnect/host/devbroker"
)

func TestSubscriptionsFollowSolacesWildcardRules(t *testing.T) {
	for _, c := range []struct{ subscriptions, attracted, ignored string }{
		{"animals/domestic/*", "animals/domestic/cats", "animals/domestic/dogs/beagles animals/domestic Animals/domestic/cats"},
		{"animals/red*/wild", "animals/red/wild animals/reddish/wild", "animals/re/wild"},
		{"animals/*/cats/*", "animals/wild/cats/leopard", "animals/domestic/cats/persian/grey animals/domestic/dogs/beagles"},
		{"animals/br*wn animals/*bro", "animals/br*wn animals/*bro", "animals/brown animals/bro"},
		{"a/b/>", "a/b/c a/b/c/d", "a/b a/bc"},
		{"a/>/c a/b>", "a/>/c a/b>", "a/b/c a/bc"},
		{"a/> a/*", "a/once", ""},
		{"!a/secret/> a/>", "a/secret a/open/x", "a/secret/x"},
		{"!a", "", "a b"},
		{"> */x", "a a/$b", "$SYS/x #P2P/x #P2P/TTMP/x"},
	} {
		r := startRig(t, devbroker.Config{Queues: []devbroker.Queue{{Name: "q", Subscriptions: strings.Fields(c.subscriptions)}}})
		for topic := range strings.FieldsSeq(c.ignored + " " + c.attracted) {
			r.put("topic://"+topic, topic)
		}
		r.holds("q", c.attracted)
	}
}

func TestNamesAreTakenAtTheirLimitsAndRefusedBeyond(t *testing.T) {
	r := startRig(t, devbroker.Config{})
	for topic, valid := range map[string]bool{
		strings.Repeat("a", 250): true, strings.Repeat("a", 251): false,
		strings.Repeat("/", 127): true, strings.Repeat("/", 128): false,
		"": false, "a\x00": false, "\xff": false,
	} {
		if err := r.Publish(devbroker.Message{Destination: "topic://" + topic}); (err == nil) != valid {
			t.Errorf("topic %q: %v", topic, err)
		}
	}
	for name, valid := range map[string]bool{
		strings.Repeat("a", 200): true, strings.Repeat("a", 201): false, "": false, "a*": false, "q": false,
	} {
		if err := r.AddQueue(devbroker.Queue{Name: name}); (err == nil) != valid {
			t.Errorf("queue %q: %v", name, err)
		}
	}
}
