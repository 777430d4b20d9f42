package main

import (
	"cmp"
	"maps"
	"time"

	"github.com/spf13/cobra"

	"github.com/solconnect/solconnect/host"
)

// destinationFlags are --queue and --topic, for a verb that publishes.
type destinationFlags struct{ queue, topic string }

func (d *destinationFlags) add(cmd *cobra.Command) {
	cmd.Flags().Var((*nonEmpty)(&d.queue), "queue", "publish to the queue `NAME`")
	cmd.Flags().Var((*nonEmpty)(&d.topic), "topic", "publish to `TOPIC`")
	cmd.MarkFlagsMutuallyExclusive("queue", "topic")
}

// destination is empty if neither flag was given.
func (d *destinationFlags) destination() string {
	switch {
	case d.queue != "":
		return host.Queue(d.queue)
	case d.topic != "":
		return host.Topic(d.topic)
	}
	return ""
}

// fieldFlags set fields of every message that a verb publishes.
type fieldFlags struct {
	pairs                      []string
	properties                 map[string]any
	ttl                        time.Duration
	text                       bool
	correlationID, contentType string
}

func (f *fieldFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.pairs, "property", nil, "add a string user property, as `KEY=VALUE` (repeatable)")
	durationFlag(cmd, &f.ttl, "ttl", 0, "how long each message lives")
	flags.BoolVar(&f.text, "text", false, "send bodies as text, which must be UTF-8, rather than as bytes")
	flags.StringVar(&f.correlationID, "correlation-id", "", "the correlation `ID`")
	flags.StringVar(&f.contentType, "content-type", "", "the content `TYPE`, such as application/json")
}

func (f *fieldFlags) parse() error {
	for _, pair := range f.pairs {
		key, value, err := cutPair("property", pair)
		if err != nil {
			return err
		}
		if _, twice := f.properties[key]; twice {
			return usagef("--property gives %q twice", key)
		}
		if f.properties == nil {
			f.properties = map[string]any{}
		}
		f.properties[key] = value
	}
	return nil
}

// apply overrides m's fields with those that were given. Messages without
// properties of their own share one map.
func (f *fieldFlags) apply(m *host.Message) {
	m.TTL = cmp.Or(f.ttl, m.TTL)
	m.Text = f.text || m.Text
	m.CorrelationID = cmp.Or(f.correlationID, m.CorrelationID)
	m.ContentType = cmp.Or(f.contentType, m.ContentType)
	if m.Properties == nil {
		m.Properties = f.properties
	} else {
		maps.Copy(m.Properties, f.properties)
	}
}
