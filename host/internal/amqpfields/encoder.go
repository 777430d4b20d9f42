// Package amqpfields copies the fields that the core maps into go-amqp's
// messages, and back.
package amqpfields

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/Azure/go-amqp"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/host/internal/property"
)

// defaultPriority is AMQP's. go-amqp would send its zero value as priority 0.
const defaultPriority = 4

// AMQP's codes for a body.
const (
	dataSection, valueSection = 0x75, 0x77
	shortBinary, shortString  = 0xa0, 0xa1
	// long makes a short type's length four bytes.
	long = 0x10
)

// Encoder encodes messages to send, with memory that it reuses. The zero value is
// ready, and one goroutine uses it at a time.
//
// Values are handed to go-amqp as pointers where that saves an allocation.
type Encoder struct {
	message         amqp.Message
	header          amqp.MessageHeader
	fields          amqp.MessageProperties
	properties      map[string]any
	longs           []int64
	created, expiry time.Time
}

// Head returns the encoded message of f, up to where the bytes of its body follow.
func (e *Encoder) Head(f *abi.AMQPMessage, bodyBytes int) ([]byte, error) {
	e.message = amqp.Message{Header: &e.header, Properties: &e.fields}
	e.header = amqp.MessageHeader{Durable: f.Durable, Priority: defaultPriority, TTL: time.Duration(f.TTLMs) * time.Millisecond}
	if f.Priority != nil {
		e.header.Priority = uint8(*f.Priority)
	}
	if err := e.setFields(f); err != nil {
		return nil, err
	}
	if err := e.setProperties(f.Properties); err != nil {
		return nil, err
	}
	head, err := e.message.MarshalBinary()
	if err != nil {
		return nil, err
	}
	// The body is the last section, so it need not be copied to be encoded.
	section, kind := byte(dataSection), byte(shortBinary)
	if f.Body == abi.BodyString {
		section, kind = valueSection, shortString
	}
	if bodyBytes < 256 {
		return append(head, 0, 0x53, section, kind, byte(bodyBytes)), nil
	}
	return binary.BigEndian.AppendUint32(append(head, 0, 0x53, section, kind|long), uint32(bodyBytes)), nil
}

func (e *Encoder) setFields(f *abi.AMQPMessage) (err error) {
	e.fields = amqp.MessageProperties{
		To:              unlessEmpty(&f.To),
		ReplyTo:         unlessEmpty(&f.ReplyTo),
		Subject:         unlessEmpty(&f.Subject),
		ContentType:     unlessEmpty(&f.ContentType),
		ContentEncoding: unlessEmpty(&f.ContentEncoding),
		GroupID:         unlessEmpty(&f.GroupID),
	}
	if f.CreationTimeMs != 0 {
		e.created = time.UnixMilli(f.CreationTimeMs)
		e.fields.CreationTime = &e.created
	}
	if f.AbsoluteExpiryMs != 0 {
		e.expiry = time.UnixMilli(f.AbsoluteExpiryMs)
		e.fields.AbsoluteExpiryTime = &e.expiry
	}
	if e.fields.MessageID, err = id(&f.MessageID, f.MessageIDType); err != nil {
		return fmt.Errorf("message_id: %w", err)
	}
	if e.fields.CorrelationID, err = id(&f.CorrelationID, f.CorrelationIDType); err != nil {
		return fmt.Errorf("correlation_id: %w", err)
	}
	return nil
}

func (e *Encoder) setProperties(properties []abi.Property) (err error) {
	if len(properties) == 0 {
		return nil
	}
	if e.properties == nil {
		e.properties = make(map[string]any, len(properties))
	}
	clear(e.properties)
	e.longs = slices.Grow(e.longs[:0], len(properties))[:len(properties)]
	for i := range properties {
		switch p := &properties[i]; p.Type {
		case "", abi.TypeString:
			e.properties[p.Name] = &p.Value
		case abi.TypeLong:
			e.longs[i], err = strconv.ParseInt(p.Value, 10, 64)
			e.properties[p.Name] = &e.longs[i]
		default:
			e.properties[p.Name], err = amqpValue(p)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", abi.PropertyField(properties[i].Name), err)
		}
	}
	e.message.ApplicationProperties = e.properties
	return nil
}

func id(text *string, kind string) (any, error) {
	switch {
	case kind != "":
		return amqpValue(&abi.Property{Type: kind, Value: *text})
	case *text == "":
		return nil, nil
	}
	return text, nil
}

func amqpValue(p *abi.Property) (any, error) {
	value, err := property.Value(p)
	if uuid, ok := value.([16]byte); ok {
		return amqp.UUID(uuid), err
	}
	return value, err
}

func unlessEmpty(s *string) *string {
	if *s == "" {
		return nil
	}
	return s
}
