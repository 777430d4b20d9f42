package main

import "testing"

func TestTheCacheCanBeTurnedOff(t *testing.T) {
	t.Setenv(cacheVariable, "off")
	if dir := cacheDir(); dir != "" {
		t.Errorf("the cache is in %q", dir)
	}
}
