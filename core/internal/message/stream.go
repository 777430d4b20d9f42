package message

import (
	"encoding/binary"

	"github.com/solconnect/solconnect/abi"
)

// The functions here give the answers of ToAMQP and FromAMQP, by the same rules,
// one message at a time and straight from msgpack to msgpack. In wazero that is
// several times faster than the generated codec, which allocates the whole batch.
// They serve only the usual request: keys that they know, with "messages" last.
// For any other they report false, and the generated codec takes it.

// scratch is all that a call allocates.
type scratch struct {
	mapping    abi.Mapping
	priority   int64
	properties [4]abi.Property
}

// StreamToAMQP appends the result of ToAMQP to out.
func StreamToAMQP(args, out []byte) (reply []byte, ok bool) {
	c, room := cursor{data: view(args)}, new(scratch)
	var in abi.ToAMQPRequest
	count := c.toAMQPRequest(&in, &room.mapping)
	s, known := startSending(&in)
	if c.failed || !known || len(in.IDPrefix) > 200 {
		return nil, false
	}
	w := mapWriter{out: beginResult(out, count)}
	var failures []abi.Failure
	properties := room.properties[:0]
	for i := range count {
		m, f := abi.Message{Properties: properties[:0]}, abi.AMQPMessage{}
		encoded := c.message(&m, &room.priority)
		if c.failed {
			return nil, false
		}
		properties = m.Properties
		w.begin()
		if refusal := s.toAMQP(&m, &f); refusal != nil {
			failures = append(failures, abi.Failure{Index: i, Error: *refusal})
			continue
		}
		w.amqpMessage(&f, encoded)
		if s.generatesIDs && m.MessageID == "" {
			w.generatedID(in.IDPrefix, in.FirstID+int64(i))
		}
	}
	reply = appendList(w.out, len(out), "\xa8failures", failures, (*abi.Failure).MarshalMsg)
	return appendList(reply, len(out), "\xa8warnings", s.warnings, (*abi.Diagnostic).MarshalMsg), true
}

// StreamFromAMQP appends the result of FromAMQP to out.
func StreamFromAMQP(args, out []byte) (reply []byte, ok bool) {
	c, room := cursor{data: view(args)}, new(scratch)
	var in abi.FromAMQPRequest
	count := c.fromAMQPRequest(&in, &room.mapping)
	r := receiving{source: in.Source, prefixes: prefixesOf(in.Mapping)}
	w := mapWriter{out: beginResult(out, count)}
	properties, annotations := room.properties[:0], []abi.Property(nil)
	for range count {
		f, m := abi.AMQPMessage{Properties: properties[:0], Annotations: annotations[:0]}, abi.Message{}
		encoded := c.amqpMessage(&f, &room.priority)
		if c.failed {
			break
		}
		properties, annotations = f.Properties, f.Annotations
		r.fromAMQP(&f, &m)
		w.begin()
		w.message(&m, encoded)
	}
	return appendList(w.out, len(out), "\xa8warnings", r.warnings, (*abi.Diagnostic).MarshalMsg), !c.failed
}

// beginResult starts a map whose first entry is a list of messages.
func beginResult(out []byte, messages int) []byte {
	return append(out, 0x81, 0xa8, 'm', 'e', 's', 's', 'a', 'g', 'e', 's', 0xdc, byte(messages>>8), byte(messages))
}

// appendList adds an entry to the map that starts at out[mapAt], unless the list is
// empty. The key comes with its msgpack header.
func appendList[T any](out []byte, mapAt int, key string, list []T, encode func(*T, []byte) ([]byte, error)) []byte {
	if len(list) == 0 {
		return out
	}
	out[mapAt]++
	out = binary.BigEndian.AppendUint32(append(append(out, key...), 0xdd), uint32(len(list)))
	for i := range list {
		out, _ = encode(&list[i], out) // appending cannot fail
	}
	return out
}

// toAMQPRequest reads up to the first message, and returns how many there are.
func (c *cursor) toAMQPRequest(in *abi.ToAMQPRequest, mapping *abi.Mapping) int {
	for range c.entries() - 1 {
		switch c.text() {
		case "mapping":
			in.Mapping = c.mapping(mapping)
		case "mode":
			in.Mode = c.text()
		case "destination":
			in.Destination = c.text()
		case "now_ms":
			in.NowMs = c.integer()
		case "id_prefix":
			in.IDPrefix = c.text()
		case "first_id":
			in.FirstID = c.integer()
		default:
			c.giveUp()
		}
	}
	return c.messages()
}

// fromAMQPRequest reads up to the first message, and returns how many there are.
func (c *cursor) fromAMQPRequest(in *abi.FromAMQPRequest, mapping *abi.Mapping) int {
	for range c.entries() - 1 {
		switch c.text() {
		case "mapping":
			in.Mapping = c.mapping(mapping)
		case "source":
			in.Source = c.text()
		default:
			c.giveUp()
		}
	}
	return c.messages()
}

func (c *cursor) messages() int {
	// An empty map has no last key, and what follows it is not ours to read.
	if empty := c.data[0] == 0x80 || c.data[0] == 0xde && c.data[1]|c.data[2] == 0; empty || c.text() != "messages" {
		c.giveUp()
	}
	return c.items()
}

func (c *cursor) mapping(m *abi.Mapping) *abi.Mapping {
	for range c.entries() {
		switch c.text() {
		case "queue_prefix":
			m.QueuePrefix = c.text()
		case "topic_prefix":
			m.TopicPrefix = c.text()
		case "generate_send_timestamps":
			m.GenerateSendTimestamps = c.boolean()
		case "calculate_expiration":
			m.CalculateExpiration = c.boolean()
		default:
			c.giveUp()
		}
	}
	return m
}
