package message

import (
	"strings"

	"github.com/solconnect/solconnect/abi"
)

// The annotations of the AMQP JMS mapping, and the values of them that matter here.
const (
	jmsDestination = "x-opt-jms-dest"
	jmsReplyTo     = "x-opt-jms-reply-to"
	jmsMessageType = "x-opt-jms-msg-type"

	jmsQueue, jmsTopic = "0", "1"
	jmsText            = "5"
)

// FromAMQP is the operation that maps a batch of received AMQP messages.
func FromAMQP(in *abi.FromAMQPRequest) (abi.FromAMQPResult, error) {
	r := receiving{source: in.Source, prefixes: prefixesOf(in.Mapping)}
	out := abi.FromAMQPResult{Messages: make([]abi.Message, len(in.Messages))}
	for i := range in.Messages {
		r.fromAMQP(&in.Messages[i], &out.Messages[i])
	}
	out.Warnings = r.warnings
	return out, nil
}

// receiving maps the messages of one batch.
type receiving struct {
	source   string
	prefixes prefixes
	warnings warnings
	// Most batches have one address, which is then worked out once.
	lastAddress, lastDestination string
}

// fromAMQP fills m, which is empty, from f.
func (r *receiving) fromAMQP(f *abi.AMQPMessage, m *abi.Message) {
	m.Destination = r.destination(f)
	if f.ReplyTo != "" {
		// A JMS client may leave the prefix off a topic, which Solace would take for a queue.
		if m.ReplyTo = r.prefixes.destinationOf(f.ReplyTo); annotation(f, jmsReplyTo) == jmsTopic && isBare(m.ReplyTo) {
			m.ReplyTo = topicScheme + m.ReplyTo
		}
	}
	if f.MessageID != "" || f.MessageIDType != "" {
		m.MessageID = idFromAMQP(f.MessageID, f.MessageIDType)
	}
	if f.CorrelationID != "" || f.CorrelationIDType != "" {
		m.CorrelationID = idFromAMQP(f.CorrelationID, f.CorrelationIDType)
	}
	m.MessageType, m.ContentType, m.ContentEncoding, m.PartitionKey = f.Subject, f.ContentType, f.ContentEncoding, f.GroupID
	m.TTLMs, m.Priority, m.TimestampMs, m.ExpirationMs = f.TTLMs, f.Priority, f.CreationTimeMs, f.AbsoluteExpiryMs
	m.Redeliveries, m.DeliveryMode = f.DeliveryCount, "non-persistent"
	if f.Durable {
		m.DeliveryMode = abi.ModePersistent
	}
	m.Properties = f.Properties
	for i := range f.Properties {
		if p := &f.Properties[i]; p.Name == partitionProperty && m.PartitionKey == "" && len(p.Value) <= maxPartitionKeyBytes {
			m.PartitionKey = p.Value
		}
	}
	r.body(f, m)
	for _, field := range f.Omitted {
		r.warnings.add(abi.CodeFieldNotCarried, field, "was left out of a received message: it is too large, or a list or map",
			"Have the sender put it in the body.")
	}
}

// destination accepts a "to" with or without a prefix.
func (r *receiving) destination(f *abi.AMQPMessage) string {
	if f.To == "" {
		return r.source
	}
	if f.To == r.lastAddress {
		return r.lastDestination
	}
	text := r.prefixes.destinationOf(f.To)
	if !isBare(text) {
		r.lastAddress, r.lastDestination = f.To, text
		return text
	}
	switch hint, source := annotation(f, jmsDestination), splitDestination(r.source); {
	case hint == jmsTopic, hint == "" && source.kind == kindTopic:
		return topicScheme + text
	case hint == jmsQueue, source == destination{kindQueue, text}:
		return queueScheme + text
	}
	return text
}

// isBare reports whether an address says nothing of its kind.
func isBare(address string) bool {
	return address[0] != '#' && address[0] != '/' && !strings.Contains(address, "://")
}

func (r *receiving) body(f *abi.AMQPMessage, m *abi.Message) {
	switch f.Body {
	case abi.BodyString:
		m.Text = !f.InvalidUTF8
	case abi.BodyStructured:
		if m.Text = true; m.ContentType == "" {
			m.ContentType = "application/json"
		}
		r.warnings.add(abi.CodeBodyConverted, "body", "of a received message was an AMQP map, list or number, and is handed on as JSON text",
			"Have the sender use a text or bytes message if the exact types matter.")
	default:
		m.Text = !f.InvalidUTF8 && f.ContentEncoding == "" && (f.ContentType != "" && isTextType(f.ContentType) || annotation(f, jmsMessageType) == jmsText)
	}
}

// isTextType reports whether Solace makes a text message of this content type.
func isTextType(contentType string) bool {
	media, _, _ := strings.Cut(contentType, ";")
	media = strings.ToLower(strings.TrimSpace(media))
	subtype, application := strings.CutPrefix(media, "application/")
	if !application {
		return strings.HasPrefix(media, "text/")
	}
	return subtype == "json" || subtype == "xml" || subtype == "xml-dtd" || strings.HasSuffix(subtype, "+xml") || strings.HasSuffix(subtype, "+json")
}

func annotation(f *abi.AMQPMessage, name string) string {
	for i := range f.Annotations {
		if f.Annotations[i].Name == name {
			return f.Annotations[i].Value
		}
	}
	return ""
}
