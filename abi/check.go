package abi

import "github.com/solconnect/solconnect/abi/internal/pack"

// Check reports whether b is exactly one msgpack value within the limits. It
// allocates nothing, and after it no length in b exceeds the bytes that follow.
func Check(b []byte) *Error {
	if len(b) > MaxRequestBytes {
		return &Error{Code: CodeTooLarge, Message: "the request is over the limit of 16 MiB"}
	}
	// One loop with no calls, because a call is dear in wasm.
	var outer [MaxDepth]uint64
	var listed uint64
	depth, left, at, end := 0, uint64(1), uint64(0), uint64(len(b))
	for {
		for left == 0 {
			if depth == 0 {
				if at != end {
					return malformed("bytes follow the end of the request")
				}
				if listed > MaxItems {
					return &Error{Code: CodeTooLarge, Message: "the request's lists hold more than the limit of 500,000 items"}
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
			listed += items
		case lead == 0xc1:
			return malformed("byte 0xc1 is not msgpack")
		default:
			width, n := uint64(pack.LengthWidth[lead-0xc0]), uint64(0)
			if at+width > end {
				return malformed(cutShort)
			}
			for ; width > 0; width-- {
				n = n<<8 | uint64(b[at])
				at++
			}
			if lead < 0xdc {
				if at += n + uint64(pack.FixedWidth[lead-0xc0]); at > end {
					return malformed(cutShort)
				}
				continue
			}
			if items = n; lead >= 0xde {
				items = 2 * n
			} else {
				listed += n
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

const cutShort = "the request ends before a length in it says that it should"

func malformed(why string) *Error {
	return &Error{Code: CodeMalformed, Message: "malformed msgpack: " + why}
}
