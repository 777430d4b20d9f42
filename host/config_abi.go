package host

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/solconnect/solconnect/abi"
)

// request is c as the core reads it.
func (c Config) request() abi.ResolveRequest {
	r := abi.ResolveRequest{Expand: c.ExpandEnv, BaseDir: c.dir}
	r.HomeDir, _ = os.UserHomeDir() // without one, ~ stays as it is
	// An override counts while the fields still hold it.
	held := map[abi.Entry]bool{}
	add := func(e abi.Entry) {
		if slices.Contains(c.overrides, e) {
			held[e] = true
		} else if e.Value != "" || e.Section != "" {
			r.Entries = append(r.Entries, e)
		}
	}
	for _, f := range c.fields() {
		add(abi.Entry{Key: f.key, Value: *f.value})
	}
	for _, s := range c.sections() {
		for _, key := range slices.Sorted(maps.Keys(*s.values)) {
			add(abi.Entry{Section: s.name, Key: key, Value: (*s.values)[key]})
		}
	}
	r.Entries = append(r.Entries, c.unplaced...)
	if c.ExpandEnv {
		r.Variables = mentionedVariables(r.Entries)
	}
	for _, e := range c.overrides {
		if e.Override = held[e]; e.Override {
			r.Entries = append(r.Entries, e)
		}
	}
	return r
}

// mentionedVariables gives the core the variables that it may be asked for, and
// nothing else of the environment.
func mentionedVariables(entries []abi.Entry) []abi.Pair {
	var found []abi.Pair
	seen := map[string]bool{}
	for _, e := range entries {
		for _, after := range strings.Split(e.Value, "${")[1:] {
			name, _, closed := strings.Cut(after, "}")
			if !closed || seen[name] {
				continue
			}
			seen[name] = true
			if value, ok := os.LookupEnv(name); ok {
				found = append(found, abi.Pair{Name: name, Value: value})
			}
		}
	}
	return found
}
