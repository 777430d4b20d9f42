package main

import (
	"context"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestNeitherMessageArrivesEarly(t *testing.T) {
	const delay = 200 * time.Millisecond
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	var out strings.Builder
	if err := run(ctx, &out, delay); err != nil {
		t.Fatal(err)
	}
	waits := regexp.MustCompile(`^delivery delay: arrived on later after (.*)\ntime to live: arrived on due after (.*)\n$`).FindStringSubmatch(out.String())
	if waits == nil {
		t.Fatalf("printed %q", &out)
	}
	for i, least := range []time.Duration{delay, 2 * delay} {
		if wait, err := time.ParseDuration(waits[i+1]); err != nil || wait < least {
			t.Errorf("message %d arrived after %s, want at least %v", i, waits[i+1], least)
		}
	}
}
