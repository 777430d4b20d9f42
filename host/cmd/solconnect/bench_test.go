package main

import (
	"testing"
	"time"
)

func TestBenchRecommendsTheSmallestWindowWithinFivePercentOfTheBest(t *testing.T) {
	steps := []benchStep{{Window: 1, PerSecond: 100}, {Window: 4, PerSecond: 949}, {Window: 8, PerSecond: 951}, {Window: 16, PerSecond: 1000}, {Window: 32, PerSecond: 800}}
	if got := recommend(steps); got != 8 {
		t.Errorf("got %d, want 8", got)
	}
}

func TestPercentilesAreByNearestRank(t *testing.T) {
	var sorted []time.Duration
	for i := range 200 {
		sorted = append(sorted, time.Duration(i+1))
	}
	got := [...]time.Duration{percentile(sorted, 50), percentile(sorted, 99), percentile(sorted[:1], 50), percentile(sorted[:3], 99)}
	if want := [...]time.Duration{100, 198, 1, 3}; got != want {
		t.Errorf("got %d, want %d", got, want)
	}
}
