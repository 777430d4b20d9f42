package message

import (
	"fmt"
	"strconv"

	"github.com/solconnect/solconnect/abi"
)

// ToAMQP is the operation that maps a batch of messages to AMQP fields.
func ToAMQP(in *abi.ToAMQPRequest) (abi.ToAMQPResult, error) {
	s, known := startSending(in)
	if !known {
		return abi.ToAMQPResult{}, &abi.Error{Code: abi.CodeInvalidArgument, Field: "mode",
			Message: fmt.Sprintf("unknown mode %.64q; use direct, persistent or transacted", in.Mode)}
	}
	out := abi.ToAMQPResult{Messages: make([]abi.AMQPMessage, len(in.Messages))}
	for i := range in.Messages {
		f := &out.Messages[i]
		if refusal := s.toAMQP(&in.Messages[i], f); refusal != nil {
			*f = abi.AMQPMessage{}
			out.Failures = append(out.Failures, abi.Failure{Index: i, Error: *refusal})
		} else if s.generatesIDs && in.Messages[i].MessageID == "" {
			f.MessageID = in.IDPrefix + strconv.FormatInt(in.FirstID+int64(i), 10)
		}
	}
	out.Warnings = s.warnings
	return out, nil
}

// sending maps the messages of one batch.
type sending struct {
	mapping     *abi.Mapping
	destination string
	nowMs       int64
	prefixes    prefixes
	warnings    warnings

	durable, generatesIDs bool
	// Most batches have one destination, which is then checked once.
	lastDestination, lastAddress string
}

// startSending also reports whether it knows the request's mode.
func startSending(in *abi.ToAMQPRequest) (s sending, known bool) {
	durable := in.Mode == abi.ModePersistent || in.Mode == abi.ModeTransacted
	s = sending{mapping: in.Mapping, destination: in.Destination, nowMs: in.NowMs,
		prefixes: prefixesOf(in.Mapping), durable: durable, generatesIDs: durable && in.IDPrefix != ""}
	return s, durable || in.Mode == abi.ModeDirect
}

// toAMQP fills f, which is empty, from m.
func (s *sending) toAMQP(m *abi.Message, f *abi.AMQPMessage) (refusal *abi.Error) {
	if refusal = checkMessage(m); refusal != nil {
		return refusal
	}
	if m.TTLMs > maxTTLMs {
		return fieldError(abi.CodeInvalidField, "ttl_ms", "is %d, over AMQP's limit of %d (49.7 days); use 0 for a message that never expires", m.TTLMs, int64(maxTTLMs))
	}
	if f.To, refusal = s.address(m.Destination); refusal != nil {
		return refusal
	}
	if m.ReplyTo != "" {
		if f.ReplyTo, refusal = s.prefixes.target("reply_to", m.ReplyTo); refusal != nil {
			return refusal
		}
	}
	if m.MessageID != "" {
		if f.MessageID, f.MessageIDType, refusal = idToAMQP("message_id", m.MessageID); refusal != nil {
			return refusal
		}
	}
	if m.CorrelationID != "" {
		if f.CorrelationID, f.CorrelationIDType, refusal = idToAMQP("correlation_id", m.CorrelationID); refusal != nil {
			return refusal
		}
	}
	f.Durable, f.Priority, f.TTLMs = s.durable, m.Priority, m.TTLMs
	f.Subject, f.ContentType, f.ContentEncoding, f.GroupID = m.MessageType, m.ContentType, m.ContentEncoding, m.PartitionKey
	f.CreationTimeMs, f.AbsoluteExpiryMs = timesOf(m, s.mapping, s.nowMs)
	f.Properties = m.Properties
	if m.Text {
		f.Body = abi.BodyString
	}
	s.warn(m)
	return nil
}

func (s *sending) address(destination string) (string, *abi.Error) {
	if destination == "" {
		destination = s.destination
	}
	if destination == "" {
		return "", fieldError(abi.CodeMissingDestination, "destination", "is missing; give the Send or the message a queue or a topic")
	}
	if destination != s.lastDestination {
		address, refusal := s.prefixes.target("destination", destination)
		if refusal != nil {
			return "", refusal
		}
		s.lastDestination, s.lastAddress = destination, address
	}
	return s.lastAddress, nil
}

// timesOf returns a message's timestamp and expiration: its own, or else those
// that the connection asks to have generated.
func timesOf(m *abi.Message, mapping *abi.Mapping, nowMs int64) (timestampMs, expirationMs int64) {
	timestampMs, expirationMs = m.TimestampMs, m.ExpirationMs
	if mapping == nil || nowMs == 0 {
		return timestampMs, expirationMs
	}
	if timestampMs == 0 && mapping.GenerateSendTimestamps {
		timestampMs = nowMs
	}
	if expirationMs == 0 && m.TTLMs > 0 && mapping.CalculateExpiration {
		expirationMs = nowMs + m.TTLMs
	}
	return timestampMs, expirationMs
}

func (s *sending) warn(m *abi.Message) {
	s.warnings.smfOnly(m)
	if m.DMQEligible != nil && !*m.DMQEligible {
		s.warnings.add(abi.CodeFieldNotCarried, "dmq_eligible", "cannot be false: Solace makes every AMQP message eligible for the dead message queue",
			"Leave it unset, or send over REST.")
	}
	for i := range m.Properties {
		if p := &m.Properties[i]; p.Type == abi.TypeUUID || p.Type == abi.TypeTimestamp {
			s.warnings.add(abi.CodeUncommonType, abi.PropertyField(p.Name), "is a "+p.Type+", a type that Solace's own messages lack, so the broker may refuse or change it",
				"Send it as a string or a long.")
		}
	}
}
