package amqpfields

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/Azure/go-amqp"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/host/internal/property"
)

// maxFieldBytes is how much of one received message's fields goes to the core.
// It leaves room in a request for a batch as large again.
const maxFieldBytes = abi.MaxRequestBytes / 4

// Read copies the fields of a received message into out, reusing its slices,
// and returns the body.
func Read(m *amqp.Message, out *abi.AMQPMessage) (body []byte) {
	*out = abi.AMQPMessage{Properties: out.Properties[:0], Annotations: out.Annotations[:0]}
	r := reader{out: out, room: maxFieldBytes}
	if h := m.Header; h != nil {
		out.Durable, out.TTLMs, out.DeliveryCount = h.Durable, h.TTL.Milliseconds(), int64(h.DeliveryCount)
		if h.Priority != defaultPriority {
			out.Priority = new(int64(h.Priority))
		}
	}
	if m.Properties != nil {
		r.fields(m.Properties)
	}
	for key, value := range m.Annotations {
		// Annotations are not part of a message as users see it, so one that is left
		// out is no loss.
		if name, ok := key.(string); ok {
			if p, ok := spell(name, value); ok && len(p.Name)+len(p.Value) < 256 && len(out.Annotations) < 64 {
				out.Annotations = append(out.Annotations, p)
			}
		}
	}
	for name, value := range m.ApplicationProperties {
		if p, ok := spell(name, value); ok && r.take(abi.PropertyOverhead+len(name)+len(p.Value)) {
			out.Properties = append(out.Properties, p)
		} else {
			r.omit(abi.PropertyField(name))
		}
	}
	slices.SortFunc(out.Properties, func(a, b abi.Property) int { return strings.Compare(a.Name, b.Name) })

	body, out.Body = readBody(m)
	out.InvalidUTF8 = !utf8.Valid(body)
	return body
}

type reader struct {
	out  *abi.AMQPMessage
	room int
}

func (r *reader) fields(f *amqp.MessageProperties) {
	out := r.out
	out.To = r.text("destination", f.To)
	out.ReplyTo = r.text("reply_to", f.ReplyTo)
	out.Subject = r.text("message_type", f.Subject)
	out.ContentType = r.text("content_type", f.ContentType)
	out.ContentEncoding = r.text("content_encoding", f.ContentEncoding)
	out.GroupID = r.text("partition_key", f.GroupID)
	out.MessageID, out.MessageIDType = r.id("message_id", f.MessageID)
	out.CorrelationID, out.CorrelationIDType = r.id("correlation_id", f.CorrelationID)
	if f.CreationTime != nil {
		out.CreationTimeMs = f.CreationTime.UnixMilli()
	}
	if f.AbsoluteExpiryTime != nil {
		out.AbsoluteExpiryMs = f.AbsoluteExpiryTime.UnixMilli()
	}
}

func (r *reader) text(field string, s *string) string {
	if s == nil {
		return ""
	}
	if !r.take(len(*s)) {
		r.omit(field)
		return ""
	}
	return *s
}

func (r *reader) id(field string, value any) (text, kind string) {
	if value == nil {
		return "", ""
	}
	p, ok := spell("", value)
	if !ok || !r.take(len(p.Value)) {
		r.omit(field)
		return "", ""
	}
	return p.Value, p.Type
}

func (r *reader) take(size int) bool {
	if size > r.room {
		return false
	}
	r.room -= size
	return true
}

// omit notes a field that is left out. A few names are enough for the warning.
func (r *reader) omit(field string) {
	if len(r.out.Omitted) < 16 {
		r.out.Omitted = append(r.out.Omitted, field)
	}
}

func spell(name string, value any) (abi.Property, bool) {
	if uuid, ok := value.(amqp.UUID); ok {
		value = [16]byte(uuid)
	}
	return property.Spell(name, value)
}

func readBody(m *amqp.Message) (body []byte, kind string) {
	switch {
	case len(m.Data) == 1:
		return m.Data[0], ""
	case len(m.Data) > 1:
		return bytes.Join(m.Data, nil), ""
	case m.Sequence != nil:
		return structuredJSON(slices.Concat(m.Sequence...)), abi.BodyStructured
	}
	switch v := m.Value.(type) {
	case nil:
		return nil, ""
	case []byte:
		return v, ""
	case string:
		return []byte(v), abi.BodyString
	}
	return structuredJSON(m.Value), abi.BodyStructured
}
