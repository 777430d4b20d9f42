package amqpconn

import "encoding/binary"

// maxDepth bounds the nesting of lists, maps, arrays and described values.
// go-amqp decodes them by recursion, and running out of stack ends the process.
const maxDepth = 100

// sound reports whether v is one value that is safe to give to go-amqp. Sizes
// must agree with counts, because cut follows the first and go-amqp the second.
// Map keys must be scalars and not binary, because go-amqp panics on the others.
func (v value) sound() bool {
	rest, ok := skipValue(v, maxDepth)
	return ok && len(rest) == 0
}

func skipValue(b []byte, depth int) (rest []byte, ok bool) {
	if len(b) == 0 {
		return nil, false
	}
	return skipBody(b[0], b[1:], depth)
}

// skipBody passes over what follows the constructor lead.
func skipBody(lead byte, b []byte, depth int) (rest []byte, ok bool) {
	kind := lead >> 4
	if depth == 0 && (lead == 0 || kind >= 0xc) {
		return nil, false
	}
	var size uint64
	switch {
	case lead == 0:
		if b, ok = skipValue(b, depth-1); !ok {
			return nil, false
		}
		return skipValue(b, depth-1)
	case kind < 4:
		return nil, false
	case kind <= 9:
		size = 1 << (kind - 4) >> 1
	default:
		if size, b, ok = length(lead, b); !ok {
			return nil, false
		}
	}
	if size > uint64(len(b)) {
		return nil, false
	}
	return b[size:], kind < 0xc || soundMembers(lead, b[:size], depth-1)
}

// length reads a size or a count, which is one byte or four as lead says.
func length(lead byte, b []byte) (n uint64, rest []byte, ok bool) {
	switch wide := lead&0x10 != 0; {
	case !wide && len(b) >= 1:
		return uint64(b[0]), b[1:], true
	case wide && len(b) >= 4:
		return uint64(binary.BigEndian.Uint32(b)), b[4:], true
	}
	return 0, nil, false
}

// soundMembers checks the count and the members of a list, a map or an array.
func soundMembers(lead byte, b []byte, depth int) bool {
	count, b, ok := length(lead, b)
	isArray, isMap := lead >= 0xe0, lead&0xef == 0xc1
	if !ok || count > uint64(len(b)) || isMap && count%2 == 1 || isArray && len(b) == 0 {
		return false
	}
	if isArray {
		lead, b = b[0], b[1:]
	}
	for i := range count {
		if !isArray {
			if len(b) == 0 {
				return false
			}
			lead, b = b[0], b[1:]
		}
		if isMap && i%2 == 0 && (lead == 0 || lead == 0x45 || lead >= 0xc0 || classes[lead] == 'x') {
			return false
		}
		if b, ok = skipBody(lead, b, depth); !ok {
			return false
		}
	}
	return len(b) == 0
}

// classes names, by constructor, the scalars that go-amqp can decode: null,
// boolean, ubyte (y), uint, ulong (l), binary (x), string or symbol, timestamp
// and other.
var classes = [256]byte{
	0x40: 'n', 0x41: 'b', 0x42: 'b', 0x56: 'b', 0x50: 'y', 0x43: 'u', 0x52: 'u', 0x70: 'u', 0x44: 'l', 0x53: 'l', 0x80: 'l',
	0xa0: 'x', 0xb0: 'x', 0xa1: 's', 0xb1: 's', 0xa3: 's', 0xb3: 's', 0x83: 't',
	0x51: 'o', 0x54: 'o', 0x55: 'o', 0x60: 'o', 0x61: 'o', 0x71: 'o', 0x72: 'o', 0x81: 'o', 0x82: 'o', 0x98: 'o',
}

// is reports whether v is of the class, or null. The class * is every class, and
// a capital letter is a class without null.
func (v value) is(class byte) bool {
	if v.null() {
		return class < 'A' || class > 'Z'
	}
	return classes[v[0]] == class|0x20 || class == '*' && classes[v[0]] != 0
}

// are reports whether the leading fields have the classes in pattern, where a
// dot is any value at all.
func (f *fields) are(pattern string) bool {
	for i := range len(pattern) {
		if pattern[i] != '.' && !f[i].is(pattern[i]) {
			return false
		}
	}
	return true
}
