package host

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/host/internal/property"
)

// Message is a document to send, or one that was received. Every field is
// optional. As JSON it is the message object that the command reads and writes.
type Message struct {
	// Destination and ReplyTo come from [Queue] or [Topic], or are a broker's own
	// address, which is used verbatim.
	Destination, ReplyTo string

	// Body is at most 64 MiB. With Text it must be UTF-8, and is sent as a text
	// message rather than as bytes.
	Body []byte
	Text bool

	// An ID that is not a string in AMQP has a prefix: "AMQP_ULONG:7",
	// "AMQP_UUID:" and a UUID, or "AMQP_BINARY:" and hexadecimal digits.
	MessageID, CorrelationID string
	// MessageType is the application's own name for this kind of message.
	MessageType string
	// ContentType and ContentEncoding are as in HTTP, and ASCII.
	ContentType, ContentEncoding string
	// PartitionKey picks the partition of a partitioned queue.
	PartitionKey string

	// TTL is rounded up to a millisecond. Zero means that the message never expires.
	TTL time.Duration
	// Priority is from 0 to 255. Nil means 4.
	Priority *int
	// Timestamp and Expiration inform the receiver, to the millisecond. Only TTL
	// makes a broker expire a message.
	Timestamp, Expiration time.Time

	// Properties are the user properties. A value is nil, a string, a bool, an
	// integer or float of any size, a []byte, a time.Time, or a [16]byte for a
	// UUID. An int arrives as an int64, and a uint as a uint64.
	Properties map[string]any

	// DMQEligible is true when nil. Only REST can send false.
	DMQEligible *bool
	// Neither AMQP nor REST carries these five of Boomi's document properties, so
	// setting one earns a warning.
	ClassOfService  int
	ElidingEligible bool
	IsReply         bool
	SenderID        string
	SequenceNumber  int64

	// DeliveryMode and Redeliveries describe a received message. Send ignores them.
	DeliveryMode string
	Redeliveries int
}

// Queue returns the destination for a queue. A name that already starts with
// "queue://" or "queue:" does not get the prefix twice.
func Queue(name string) string { return withScheme("queue:", name) }

// Topic returns the destination for a topic, as [Queue] does for a queue.
func Topic(name string) string { return withScheme("topic:", name) }

func withScheme(scheme, name string) string {
	if len(name) >= len(scheme) && strings.EqualFold(name[:len(scheme)], scheme) {
		name = strings.TrimPrefix(name[len(scheme):], "//")
	}
	return scheme + "//" + name
}

// toABI describes m to the core, reusing the capacity of out.Properties. An
// error is an *abi.Error, and fails this message alone.
func (m *Message) toABI(out *abi.Message) error {
	if err := m.describe(out); err != nil {
		return err
	}
	if err := out.CheckSize(); err != nil {
		return err
	}
	return nil
}

// describe is toABI without the limit on size.
func (m *Message) describe(out *abi.Message) error {
	*out = abi.Message{
		Destination: m.Destination, ReplyTo: m.ReplyTo,
		MessageID: m.MessageID, CorrelationID: m.CorrelationID, MessageType: m.MessageType,
		ContentType: m.ContentType, ContentEncoding: m.ContentEncoding, PartitionKey: m.PartitionKey,
		TTLMs: m.TTL.Milliseconds(), TimestampMs: toMillis(m.Timestamp), ExpirationMs: toMillis(m.Expiration),
		Properties:  out.Properties[:0],
		DMQEligible: m.DMQEligible, ClassOfService: int64(m.ClassOfService), ElidingEligible: m.ElidingEligible,
		IsReply: m.IsReply, SenderID: m.SenderID, SequenceNumber: m.SequenceNumber,
		Text: m.Text, BodyLength: int64(len(m.Body)),
		InvalidUTF8: m.Text && !utf8.Valid(m.Body),
	}
	// Away from zero, which would mean "for ever".
	if part := m.TTL % time.Millisecond; part > 0 {
		out.TTLMs++
	} else if part < 0 {
		out.TTLMs--
	}
	if m.Priority != nil {
		out.Priority = new(int64(*m.Priority))
	}
	for name, value := range m.Properties {
		p, ok := property.Spell(name, value)
		if !ok {
			field := abi.PropertyField(name)
			return &abi.Error{Code: abi.CodeInvalidProperty, Field: field, Message: fmt.Sprintf(
				"%s: a %T cannot be a property; use a string, bool, integer, float, []byte, time.Time, [16]byte or nil", field, value)}
		}
		out.Properties = append(out.Properties, p)
	}
	slices.SortFunc(out.Properties, func(a, b abi.Property) int { return strings.Compare(a.Name, b.Name) })
	return nil
}

// messageFromABI joins what the core made of a received message with its body.
func messageFromABI(in *abi.Message, body []byte) Message {
	m := Message{
		Destination: in.Destination, ReplyTo: in.ReplyTo, Body: body, Text: in.Text,
		MessageID: in.MessageID, CorrelationID: in.CorrelationID, MessageType: in.MessageType,
		ContentType: in.ContentType, ContentEncoding: in.ContentEncoding, PartitionKey: in.PartitionKey,
		TTL: time.Duration(in.TTLMs) * time.Millisecond, Timestamp: fromMillis(in.TimestampMs), Expiration: fromMillis(in.ExpirationMs),
		ClassOfService: int(in.ClassOfService), ElidingEligible: in.ElidingEligible,
		IsReply: in.IsReply, SenderID: in.SenderID, SequenceNumber: in.SequenceNumber,
		DeliveryMode: in.DeliveryMode, Redeliveries: int(in.Redeliveries),
	}
	// Both are copied, because decoding the next batch into in writes through them.
	if in.Priority != nil {
		m.Priority = new(int(*in.Priority))
	}
	if in.DMQEligible != nil {
		m.DMQEligible = new(*in.DMQEligible)
	}
	if len(in.Properties) > 0 {
		m.Properties = make(map[string]any, len(in.Properties))
	}
	for i := range in.Properties {
		p := &in.Properties[i]
		value, err := property.Value(p)
		if err != nil {
			value = p.Value // a later core may know more types
		}
		m.Properties[p.Name] = value
	}
	return m
}

func toMillis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

func fromMillis(ms int64) time.Time {
	if ms == 0 {
		return time.Time{}
	}
	return time.UnixMilli(ms).UTC()
}
