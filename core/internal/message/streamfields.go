package message

import (
	"strconv"

	"github.com/solconnect/solconnect/abi"
)

// The readers below return a message's properties still encoded, and the writers
// take them so. Each handles the commonest keys itself and leaves the rest to a
// second function, because wazero runs a small function much faster.

func (c *cursor) message(m *abi.Message, priority *int64) (properties string) {
	for range c.entries() {
		switch key := c.text(); key {
		case "properties":
			m.Properties, properties = c.properties(m.Properties[:0])
		case "body_length":
			m.BodyLength = c.integer()
		default:
			c.messageField(key, m, priority)
		}
	}
	return properties
}

func (c *cursor) messageField(key string, m *abi.Message, priority *int64) {
	var text *string
	switch key {
	case "destination":
		text = &m.Destination
	case "reply_to":
		text = &m.ReplyTo
	case "message_id":
		text = &m.MessageID
	case "correlation_id":
		text = &m.CorrelationID
	case "message_type":
		text = &m.MessageType
	case "content_type":
		text = &m.ContentType
	case "content_encoding":
		text = &m.ContentEncoding
	case "partition_key":
		text = &m.PartitionKey
	case "text":
		m.Text = c.boolean()
	case "ttl_ms":
		m.TTLMs = c.integer()
	case "priority":
		*priority, m.Priority = c.integer(), priority
	case "timestamp_ms":
		m.TimestampMs = c.integer()
	case "expiration_ms":
		m.ExpirationMs = c.integer()
	default:
		c.giveUp()
	}
	if text != nil {
		*text = c.text()
	}
}

func (c *cursor) amqpMessage(f *abi.AMQPMessage, priority *int64) (properties string) {
	for range c.entries() {
		switch key := c.text(); key {
		case "to":
			f.To = c.text()
		case "durable":
			f.Durable = c.boolean()
		case "message_id":
			f.MessageID = c.text()
		case "properties":
			f.Properties, properties = c.properties(f.Properties[:0])
		default:
			c.amqpField(key, f, priority)
		}
	}
	return properties
}

func (c *cursor) amqpField(key string, f *abi.AMQPMessage, priority *int64) {
	var text *string
	switch key {
	case "reply_to":
		text = &f.ReplyTo
	case "message_id_type":
		text = &f.MessageIDType
	case "correlation_id":
		text = &f.CorrelationID
	case "correlation_id_type":
		text = &f.CorrelationIDType
	case "subject":
		text = &f.Subject
	case "content_type":
		text = &f.ContentType
	case "content_encoding":
		text = &f.ContentEncoding
	case "group_id":
		text = &f.GroupID
	case "body":
		text = &f.Body
	case "invalid_utf8":
		f.InvalidUTF8 = c.boolean()
	case "ttl_ms":
		f.TTLMs = c.integer()
	case "priority":
		*priority, f.Priority = c.integer(), priority
	case "delivery_count":
		f.DeliveryCount = c.integer()
	case "creation_time_ms":
		f.CreationTimeMs = c.integer()
	case "absolute_expiry_ms":
		f.AbsoluteExpiryMs = c.integer()
	case "annotations":
		f.Annotations, _ = c.properties(f.Annotations[:0])
	default:
		c.giveUp()
	}
	if text != nil {
		*text = c.text()
	}
}

const encodedTrue = "\xc3"

func (w *mapWriter) amqpMessage(f *abi.AMQPMessage, properties string) {
	w.text("\xa2to", f.To)
	w.text("\xaamessage_id", f.MessageID)
	w.text("\xa4body", f.Body)
	if f.Durable {
		w.encoded("\xa7durable", encodedTrue)
	}
	if len(f.Properties) > 0 {
		w.encoded("\xaaproperties", properties)
	}
	if len(f.ReplyTo)|len(f.MessageIDType)|len(f.CorrelationID)|len(f.CorrelationIDType)|len(f.Subject)|len(f.ContentType)|len(f.ContentEncoding)|len(f.GroupID) != 0 {
		w.amqpTexts(f)
	}
	if f.Priority != nil || f.TTLMs|f.CreationTimeMs|f.AbsoluteExpiryMs != 0 {
		w.priority(f.Priority)
		w.integer("\xa6ttl_ms", f.TTLMs)
		w.integer("\xb0creation_time_ms", f.CreationTimeMs)
		w.integer("\xb2absolute_expiry_ms", f.AbsoluteExpiryMs)
	}
}

func (w *mapWriter) amqpTexts(f *abi.AMQPMessage) {
	w.text("\xa8reply_to", f.ReplyTo)
	w.text("\xafmessage_id_type", f.MessageIDType)
	w.text("\xaecorrelation_id", f.CorrelationID)
	w.text("\xb3correlation_id_type", f.CorrelationIDType)
	w.text("\xa7subject", f.Subject)
	w.text("\xaccontent_type", f.ContentType)
	w.text("\xb0content_encoding", f.ContentEncoding)
	w.text("\xa8group_id", f.GroupID)
}

// generatedID writes prefix and n as one string, which must be under 256 bytes.
func (w *mapWriter) generatedID(prefix string, n int64) {
	out := w.key("\xaamessage_id\xd9\x00")
	w.out = strconv.AppendInt(append(out, prefix...), n, 10)
	w.out[len(out)-1] = byte(len(w.out) - len(out))
}

func (w *mapWriter) message(m *abi.Message, properties string) {
	w.text("\xabdestination", m.Destination)
	w.text("\xaamessage_id", m.MessageID)
	w.text("\xaddelivery_mode", m.DeliveryMode)
	if m.Text {
		w.encoded("\xa4text", encodedTrue)
	}
	if len(m.Properties) > 0 {
		w.encoded("\xaaproperties", properties)
	}
	if len(m.ReplyTo)|len(m.CorrelationID)|len(m.MessageType)|len(m.ContentType)|len(m.ContentEncoding)|len(m.PartitionKey) != 0 {
		w.messageTexts(m)
	}
	if m.Priority != nil || m.TTLMs|m.TimestampMs|m.ExpirationMs|m.Redeliveries != 0 {
		w.priority(m.Priority)
		w.integer("\xa6ttl_ms", m.TTLMs)
		w.integer("\xactimestamp_ms", m.TimestampMs)
		w.integer("\xadexpiration_ms", m.ExpirationMs)
		w.integer("\xacredeliveries", m.Redeliveries)
	}
}

func (w *mapWriter) messageTexts(m *abi.Message) {
	w.text("\xa8reply_to", m.ReplyTo)
	w.text("\xaecorrelation_id", m.CorrelationID)
	w.text("\xacmessage_type", m.MessageType)
	w.text("\xaccontent_type", m.ContentType)
	w.text("\xb0content_encoding", m.ContentEncoding)
	w.text("\xadpartition_key", m.PartitionKey)
}

func (w *mapWriter) priority(priority *int64) {
	if priority != nil {
		w.anyInteger("\xa8priority", *priority)
	}
}
