package message

import (
	"fmt"
	"strconv"

	"github.com/solconnect/solconnect/abi"
)

// ToAMQP is the operation that maps a batch of messages to AMQP fields.
func ToAMQP(in *abi.ToAMQPRequest) (abi.ToAMQPResult, error) {
	if in.Mode != abi.ModeDirect && in.Mode != abi.ModePersistent && in.Mode != abi.ModeTransacted {
		return abi.ToAMQPResult{}, &abi.Error{Code: abi.CodeInvalidArgument, Field: "mode",
			Message: fmt.Sprintf("unknown mode %.64q; use direct, persistent or transacted", in.Mode)}
	}
	s := sending{request: in, prefixes: prefixesOf(in.Mapping)}
	out := abi.ToAMQPResult{Messages: make([]abi.AMQPMessage, len(in.Messages))}
	for i := range in.Messages {
		f := &out.Messages[i]
		if refusal := s.toAMQP(&in.Messages[i], f); refusal != nil {
			*f = abi.AMQPMessage{}
			out.Failures = append(out.Failures, abi.Failure{Index: i, Error: *refusal})
		} else if f.Durable && in.Messages[i].MessageID == "" && in.IDPrefix != "" {
			f.MessageID = in.IDPrefix + strconv.FormatInt(in.FirstID+int64(i), 10)
		}
	}
	out.Warnings = s.warnings
	return out, nil
}

// sending maps the messages of one batch.
type sending struct {
	request  *abi.ToAMQPRequest
	prefixes prefixes
	warnings warnings
	// Most batches have one destination, which is then checked once.
	lastDestination, lastAddress string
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
	f.Durable, f.Priority, f.TTLMs = s.request.Mode != abi.ModeDirect, m.Priority, m.TTLMs
	f.Subject, f.ContentType, f.ContentEncoding, f.GroupID = m.MessageType, m.ContentType, m.ContentEncoding, m.PartitionKey
	f.CreationTimeMs, f.AbsoluteExpiryMs = timesOf(m, s.request.Mapping, s.request.NowMs)
	f.Properties = m.Properties
	if m.Text {
		f.Body = abi.BodyString
	}
	s.warn(m)
	return nil
}

func (s *sending) address(destination string) (string, *abi.Error) {
	if destination == "" {
		destination = s.request.Destination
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
