package amqpconn

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"sync/atomic"

	"github.com/Azure/go-amqp"
)

const (
	// maxMembers is the most that go-amqp takes in one list or map.
	maxMembers = 65536
	// maxMessageFrames lets the largest message come in frames of the least size.
	maxMessageFrames = maxMessageBytes / 256
)

// inbound follows the messages that arrive on one link. It finds every one that
// go-amqp would not decode, because go-amqp panics on some, and for the rest it
// closes the link, which deletes a durable endpoint.
type inbound struct {
	// limit is the size of the largest message. go-amqp drops its own when the
	// broker announces none.
	limit int
	// durable means that closing the link would delete an endpoint with its messages.
	durable atomic.Bool
	// spoiled is what was wrong with the first undecodable message.
	spoiled  atomic.Pointer[error]
	arrivals arrivals

	// frames and size count what has come of an unfinished message.
	frames, size int
	id, format   uint32
	tag          []byte
	settled      bool
	// opaque counts the bytes still to come of a body that needs no checking.
	opaque int
	// unchecked is everything from the first other section that a frame cut short.
	unchecked []byte
}

func newInbound(announcedLimit value) *inbound {
	in := &inbound{limit: maxMessageBytes}
	size := uint64(announcedLimit.uint())
	if len(announcedLimit) == 9 {
		size = binary.BigEndian.Uint64(announcedLimit[1:])
	}
	if size > 0 {
		in.limit = int(min(size, maxMessageBytes))
	}
	return in
}

// transfer checks the next frame, and may change payload.
func (in *inbound) transfer(f *fields, payload []byte) error {
	id, tag, format, more := f[1], f[2].bytes(), f[3], f[5].bool()
	switch {
	case f[9].bool():
		// Links are granted credit as messages are settled, and this one never will be.
		return fmt.Errorf("the broker aborted delivery %d", id.uint())
	case in.frames == 0 && !f.are("UUXU"):
		return violation("it sent a message without a delivery ID, a tag or a format")
	case in.frames == 0:
		in.id, in.format, in.tag, in.settled = id.uint(), format.uint(), append(in.tag[:0], tag...), false
	case in.frames > 0 && (!id.null() && id.uint() != in.id || !format.null() && format.uint() != in.format || !f[2].null() && !bytes.Equal(tag, in.tag)):
		return violation("it began a message inside another")
	}
	in.frames++
	in.settled = in.settled || f[4].bool()
	if in.size += len(payload); in.size > in.limit {
		return fmt.Errorf("%w: it is larger than %d bytes", ErrUndecodable, in.limit)
	}
	if in.frames > maxMessageFrames {
		return violation("it sent one message in more than %d frames", maxMessageFrames)
	}
	if err := in.take(payload, more); err != nil {
		cause := fmt.Errorf("%w: %w", ErrUndecodable, err)
		if in.frames > 1 || in.durable.Load() {
			return cause
		}
		// go-amqp gives up at this byte, before anything that could harm it. It closes
		// only the link, so the messages ahead still get through.
		payload[0] = 0xff
		in.spoiled.Store(&cause)
	}
	if !more {
		in.frames, in.size = 0, 0
		in.arrivals.add(Delivery{in.id, in.settled}, in.tag)
	}
	return nil
}

func (in *inbound) take(b []byte, more bool) error {
	if in.spoiled.Load() != nil {
		return nil
	}
	passed := min(in.opaque, len(b))
	in.opaque, b = in.opaque-passed, b[passed:]
	if in.unchecked != nil {
		if in.unchecked = append(in.unchecked, b...); more {
			return nil
		}
		b, in.unchecked = in.unchecked, nil
	}
	for len(b) > 0 {
		section, rest, whole := cut(b)
		if !whole {
			break
		}
		if err := decodable(section); err != nil {
			return err
		}
		b = rest
	}
	switch {
	case !more && (len(b) > 0 || in.opaque > 0):
		return errCutShort
	case len(b) >= 8 && isBody(b):
		size, begun, _ := length(b[3], b[4:])
		in.opaque = int(min(size, maxMessageBytes+1)) - len(begun)
	case len(b) > 0:
		in.unchecked = bytes.Clone(b)
	}
	return nil
}

// isBody reports whether b starts a section that is only bytes or text.
func isBody(b []byte) bool {
	class := classes[b[3]]
	return b[0] == 0 && b[1] == 0x53 && (b[2] == codeData && class == 'x' || b[2] == codeValue && (class == 'x' || class == 's'))
}

// decodable says why go-amqp could not decode a section.
func decodable(section value) error {
	if ordinary(section) {
		return nil
	}
	if !section.sound() {
		return errUnsound
	}
	return new(amqp.Message).UnmarshalBinary(section)
}

// ordinary recognises the sections of most messages, which hold only scalars of
// the right types. It spares them being decoded twice.
func ordinary(section value) bool {
	if len(section) < 4 || section[0] != 0 || section[1] != 0x53 {
		return false
	}
	body := section[3:]
	count, members := body.items()
	isList, isMap := body[0]&0xef == 0xc0, body[0]&0xef == 0xc1
	var pattern string
	switch section[2] {
	case codeHeader:
		pattern = "byubu"
	case codeProperties:
		pattern = "*xsss*ssttsus"
	case codeDeliveryAnnotations, codeMessageAnnotations, codeApplicationProperties, codeFooter:
		return isMap && count%2 == 0 && count <= maxMembers && scalars(members, count, "S*")
	default:
		return isBody(section)
	}
	return body[0] == 0x45 || isList && count <= uint32(len(pattern)) && scalars(members, count, pattern)
}

// scalars reports whether b is count values, with the classes in pattern, which repeats.
func scalars(b []byte, count uint32, pattern string) bool {
	if b == nil {
		return false
	}
	at := 0
	for range count {
		if len(b) == 0 || !value(b).is(pattern[at]) {
			return false
		}
		var ok bool
		if b, ok = skipValue(b, 0); !ok {
			return false
		}
		if at++; at == len(pattern) {
			at = 0
		}
	}
	return len(b) == 0
}
