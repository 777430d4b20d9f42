package main

import (
	"testing"
	"time"
)

func TestBenchRecommendsTheSmallestWindowWithinFivePercentOfTheBest(t *testing.T) {
	steps := []benchStep{{Window: 1, PerSecond: 100}, {Window: 4, PerSecond: 949}, {Window: 8, PerSecond: 951}, {Window: 16, PerSecond: 1000}, {Window: 32, PerSecond: 800}}
	if got := recommend(steps, 32); got != 8 {
		t.Errorf("got %d, want 8", got)
	}
}

func TestBenchNeverRecommendsMoreThanTheLoadCanFill(t *testing.T) {
	steps := []benchStep{{Window: 8, PerSecond: 500}, {Window: 16, PerSecond: 800}, {Window: 255, PerSecond: 1000}}
	if got := recommend(steps, 16); got != 16 {
		t.Errorf("got %d, want 16", got)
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
