package main

import (
	"strings"
	"testing"
)

func FuzzAQueueFlagGivesSaneSettingsOrNamesTheFlag(f *testing.F) {
	for _, seed := range []string{"q", `"a,b", subscribe=t/>,exclusive`, "q,max-ttl=1m,quota=5", "q,delay=-1s", "q,max-depth=-1", `"`, ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, spec string) {
		q, err := parseQueue(spec)
		switch {
		case err != nil && !strings.HasPrefix(err.Error(), "--queue "):
			t.Fatalf("the refusal is %q", err)
		case err == nil && (min(q.MaxRedeliveries, q.MaxDepth, q.Quota, q.MaxMessageSize) < 0 || min(q.MaxTTL, q.DeliveryDelay) < 0):
			t.Fatalf("%q gives %+v", spec, q)
		}
	})
}
