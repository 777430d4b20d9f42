package amqpconn

import "encoding/binary"

// This file reads just enough of AMQP's type system to inspect frames.

// The descriptors that are inspected.
const (
	codeOpen        = 0x10
	codeBegin       = 0x11
	codeAttach      = 0x12
	codeFlow        = 0x13
	codeTransfer    = 0x14
	codeDisposition = 0x15
	codeDetach      = 0x16
	codeEnd         = 0x17
	codeClose       = 0x18
	codeAccepted    = 0x24
	codeRejected    = 0x25
	codeReleased    = 0x26
	codeModified    = 0x27
	codeSASLOutcome = 0x44

	codeHeader                = 0x70
	codeDeliveryAnnotations   = 0x71
	codeMessageAnnotations    = 0x72
	codeProperties            = 0x73
	codeApplicationProperties = 0x74
	codeData                  = 0x75
	codeValue                 = 0x77
	codeFooter                = 0x78
)

// value is one encoded value. An absent one is empty.
type value []byte

// cut splits the first value off b.
func cut(b []byte) (v value, rest []byte, ok bool) {
	at := 0
	for left := 1; left > 0; left-- {
		if at >= len(b) {
			return nil, nil, false
		}
		lead := b[at]
		at++
		var size uint64
		switch kind := lead >> 4; {
		case lead == 0: // a descriptor and a value follow
			left += 2
		case kind < 4:
			return nil, nil, false
		case kind <= 9:
			size = 1 << (kind - 4) >> 1
		case kind&1 == 0 && at < len(b):
			size = 1 + uint64(b[at])
		case kind&1 == 1 && at+4 <= len(b):
			size = 4 + uint64(binary.BigEndian.Uint32(b[at:]))
		default:
			return nil, nil, false
		}
		if size > uint64(len(b)-at) {
			return nil, nil, false
		}
		at += int(size)
	}
	return b[:at], b[at:], true
}

// described returns v's numeric descriptor and what it describes, or 0.
func (v value) described() (code byte, body value) {
	switch {
	case len(v) > 3 && v[0] == 0 && v[1] == 0x53:
		return v[2], v[3:]
	case len(v) > 10 && v[0] == 0 && v[1] == 0x80:
		return v[9], v[10:]
	}
	return 0, nil
}

// items returns the encoded members of a list or a map.
func (v value) items() (count uint32, members []byte) {
	switch {
	case len(v) >= 3 && v[0]&0xfe == 0xc0:
		return uint32(v[2]), v[3:]
	case len(v) >= 9 && v[0]&0xfe == 0xd0:
		return binary.BigEndian.Uint32(v[5:]), v[9:]
	}
	return 0, nil
}

// fields are the leading fields of a described list.
type fields [11]value

// read fills f from v, and returns v's descriptor, or 0 if v is malformed.
func (f *fields) read(v value) byte {
	code, list := v.described()
	count, members := list.items()
	*f = fields{}
	for i := range min(count, uint32(len(f))) {
		var ok bool
		if f[i], members, ok = cut(members); !ok {
			return 0
		}
	}
	return code
}

func (v value) null() bool { return len(v) == 0 || v[0] == 0x40 }

func (v value) bool() bool { return len(v) > 0 && (v[0] == 0x41 || v[0] == 0x56 && v[1] != 0) }

// uint reads an unsigned integer of up to 32 bits. Anything else is 0.
func (v value) uint() uint32 {
	switch len(v) {
	case 2:
		return uint32(v[1])
	case 5:
		return binary.BigEndian.Uint32(v[1:])
	}
	return 0
}

// bytes reads a binary, a string or a symbol. Anything else is empty.
func (v value) bytes() []byte {
	switch {
	case len(v) >= 2 && v[0]>>4 == 0xa:
		return v[2:]
	case len(v) >= 5 && v[0]>>4 == 0xb:
		return v[5:]
	}
	return nil
}

func (v value) text() string { return string(v.bytes()) }

// refusal reads an AMQP error, or returns nil.
func (v value) refusal() *Refusal {
	var f fields
	if f.read(v) == 0 {
		return nil
	}
	return &Refusal{Condition: f[0].text(), Description: f[1].text()}
}
