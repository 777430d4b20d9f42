package message

import (
	"fmt"
	"math"
	"strings"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/core/internal/topic"
)

const (
	// maxTTLMs is what AMQP's 32 bits hold: 49.7 days.
	maxTTLMs             = math.MaxUint32
	maxPriority          = 255
	maxPartitionKeyBytes = 255
	// partitionProperty is the user property that holds a partition key in SMF.
	partitionProperty = "JMSXGroupID"
)

// checkMessage applies the rules that hold whatever the protocol, to every field
// but the destinations.
func checkMessage(m *abi.Message) *abi.Error {
	switch {
	case m.BodyLength > abi.MaxBodyBytes:
		return fieldError(abi.CodeBodyTooLarge, "body", "is %d bytes long, over the limit of 64 MiB; split the document", m.BodyLength)
	case m.Text && m.InvalidUTF8:
		return fieldError(abi.CodeInvalidText, "body", "is marked as text but is not valid UTF-8; convert it, or send it as bytes")
	case m.TTLMs < 0:
		return fieldError(abi.CodeInvalidField, "ttl_ms", "is %d; use a positive time, or 0 for a message that never expires", m.TTLMs)
	case m.Priority != nil && (*m.Priority < 0 || *m.Priority > maxPriority):
		return fieldError(abi.CodeInvalidField, "priority", "is %d; use 0 to %d", *m.Priority, maxPriority)
	case len(m.PartitionKey) > maxPartitionKeyBytes:
		return fieldError(abi.CodeInvalidField, "partition_key", "is %d bytes long, over the limit of %d", len(m.PartitionKey), maxPartitionKeyBytes)
	}
	if refusal := m.CheckSize(); refusal != nil {
		return refusal
	}
	if len(m.MessageID)+len(m.CorrelationID)+len(m.MessageType)+len(m.PartitionKey)+len(m.ContentType)+len(m.ContentEncoding) > 0 {
		if refusal := checkTextFields(m); refusal != nil {
			return refusal
		}
	}
	return checkProperties(m)
}

func checkTextFields(m *abi.Message) *abi.Error {
	for _, f := range [...]struct {
		name, value string
		ascii       bool
	}{
		{"message_id", m.MessageID, false}, {"correlation_id", m.CorrelationID, false},
		{"message_type", m.MessageType, false}, {"partition_key", m.PartitionKey, false},
		{"content_type", m.ContentType, true}, {"content_encoding", m.ContentEncoding, true},
	} {
		if f.value == "" {
			continue
		}
		if f.ascii && strings.ContainsFunc(f.value, func(r rune) bool { return r < ' ' && r != '\t' || r > '~' }) {
			return fieldError(abi.CodeInvalidField, f.name, "%.64q may hold only printable ASCII characters", f.value)
		}
		if fault := topic.TextFault(f.value); fault != "" {
			return fieldError(abi.CodeInvalidField, f.name, "%.64q %s", f.value, fault)
		}
	}
	return nil
}

// fieldError makes a refusal whose message starts with the field's name.
func fieldError(code, field, format string, args ...any) *abi.Error {
	return &abi.Error{Code: code, Field: field, Message: field + " " + fmt.Sprintf(format, args...)}
}
