package abi

import (
	"encoding/binary"
	"math"

	"github.com/tinylib/msgp/msgp"
)

// Check reports whether b is exactly one msgpack value within the limits. It
// allocates nothing, and after it no length in b exceeds the bytes that follow.
func Check(b []byte) *Error {
	if len(b) > MaxRequestBytes {
		return &Error{Code: CodeTooLarge, Message: "the request is over the limit of 16 MiB"}
	}
	// One loop with no calls, because a call is dear in wasm.
	var outer [MaxDepth]uint64
	depth, left, at, end := 0, uint64(1), uint64(0), uint64(len(b))
	for {
		for left == 0 {
			if depth == 0 {
				if at != end {
					return malformed("bytes follow the end of the request")
				}
				return nil
			}
			depth--
			left = outer[depth]
		}
		if at >= end {
			return malformed(cutShort)
		}
		left--
		lead := b[at]
		at++
		var items uint64
		switch {
		case lead&0xe0 == 0xa0:
			if at += uint64(lead & 0x1f); at > end {
				return malformed(cutShort)
			}
			continue
		case lead < 0x80 || lead >= 0xe0:
			continue
		case lead < 0x90:
			items = 2 * uint64(lead&0x0f)
		case lead < 0xa0:
			items = uint64(lead & 0x0f)
		case lead == 0xc1:
			return malformed("byte 0xc1 is not msgpack")
		default:
			width, n := uint64(lengthWidth[lead-0xc0]), uint64(0)
			if at+width > end {
				return malformed(cutShort)
			}
			for ; width > 0; width-- {
				n = n<<8 | uint64(b[at])
				at++
			}
			if lead < 0xdc {
				if at += n + uint64(fixedWidth[lead-0xc0]); at > end {
					return malformed(cutShort)
				}
				continue
			}
			if items = n; lead >= 0xde {
				items = 2 * n
			}
		}
		if items > end-at {
			return malformed(cutShort)
		}
		if depth == MaxDepth {
			return &Error{Code: CodeTooDeep, Message: "the request nests deeper than the limit of 32 levels"}
		}
		outer[depth] = left
		depth++
		left = items
	}
}

// For the lead bytes 0xc0 to 0xdf: how many bytes hold a length, and how many
// more follow whatever that length is.
const (
	lengthWidth = "\x00\x00\x00\x00\x01\x02\x04\x01\x02\x04\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x01\x02\x04\x02\x04\x02\x04"
	fixedWidth  = "\x00\x00\x00\x00\x00\x00\x00\x01\x01\x01\x04\x08\x01\x02\x04\x08\x01\x02\x04\x08\x02\x03\x05\x09\x11\x00\x00\x00\x00\x00\x00\x00"
)

const cutShort = "the request ends before a length in it says that it should"

func malformed(why string) *Error {
	return &Error{Code: CodeMalformed, Message: "malformed msgpack: " + why}
}

// The generated decoders call the functions below in place of msgp's own; the
// Makefile's generate target does the renaming.

// readText reads a string without copying it. Nil reads as empty.
func readText(b []byte) (string, []byte, error) {
	if len(b) > 0 && b[0]&0xe0 == 0xa0 {
		if end := 1 + int(b[0]&0x1f); end <= len(b) {
			return msgp.UnsafeString(b[1:end]), b[end:], nil
		}
	}
	if msgp.IsNil(b) {
		return "", b[1:], nil
	}
	text, rest, err := msgp.ReadStringZC(b)
	return msgp.UnsafeString(text), rest, err
}

// readKey is msgp.ReadMapKeyZC with a shorter path for short keys.
func readKey(b []byte) ([]byte, []byte, error) {
	if len(b) > 0 && b[0]&0xe0 == 0xa0 {
		if end := 1 + int(b[0]&0x1f); end <= len(b) {
			return b[1:end], b[end:], nil
		}
	}
	return msgp.ReadMapKeyZC(b)
}

// readInt64 also takes a whole float, which is how JavaScript encoders write
// numbers past 32 bits.
func readInt64(b []byte) (int64, []byte, error) {
	var f float64
	var rest []byte
	switch {
	case len(b) >= 9 && b[0] == 0xcb:
		f, rest = math.Float64frombits(binary.BigEndian.Uint64(b[1:])), b[9:]
	case len(b) >= 5 && b[0] == 0xca:
		f, rest = float64(math.Float32frombits(binary.BigEndian.Uint32(b[1:]))), b[5:]
	default:
		return msgp.ReadInt64Bytes(b)
	}
	if f != math.Trunc(f) || f < -(1<<63) || f >= 1<<63 {
		return 0, b, msgp.TypeError{Method: msgp.IntType, Encoded: msgp.Float64Type}
	}
	return int64(f), rest, nil
}

// readInt holds an int to 32 bits, so that every platform gives one answer.
func readInt(b []byte) (int, []byte, error) {
	n, rest, err := readInt64(b)
	if err == nil && (n < math.MinInt32 || n > math.MaxInt32) {
		return 0, b, msgp.IntOverflow{Value: n, FailedBitsize: 32}
	}
	return int(n), rest, err
}
