package amqpconn

import "encoding/binary"

// frame appends one frame to a buffer. Its fields must fit in 255 bytes.
type frame struct {
	b     []byte
	start int
	count byte
}

// The list of fields has its size here, and its count in the next byte.
const listSizeAt = frameHeaderBytes + 4

func beginFrame(b []byte, channel uint16, code byte) frame {
	return frame{start: len(b), b: append(b, 0, 0, 0, 0, 2, 0, byte(channel>>8), byte(channel), 0, 0x53, code, 0xc0, 0, 0)}
}

func (f *frame) uint(n uint32) {
	switch f.count++; {
	case n == 0:
		f.b = append(f.b, 0x43)
	case n < 256:
		f.b = append(f.b, 0x52, byte(n))
	default:
		f.b = binary.BigEndian.AppendUint32(append(f.b, 0x70), n)
	}
}

func (f *frame) bool(yes bool) {
	if f.count++; yes {
		f.b = append(f.b, 0x41)
	} else {
		f.b = append(f.b, 0x42)
	}
}

// tag is n as a delivery tag.
func (f *frame) tag(n uint32) {
	f.count++
	f.b = binary.BigEndian.AppendUint32(append(f.b, 0xa0, 4), n)
}

// raw adds encoded values. An absent one is null.
func (f *frame) raw(values ...value) {
	for _, v := range values {
		if f.count++; len(v) == 0 {
			f.b = append(f.b, 0x40)
		} else {
			f.b = append(f.b, v...)
		}
	}
}

// end adds the payload, and returns the buffer.
func (f *frame) end(payload ...[]byte) []byte {
	list := f.b[f.start+listSizeAt:]
	list[0], list[1] = byte(len(list)-1), f.count
	for _, part := range payload {
		f.b = append(f.b, part...)
	}
	binary.BigEndian.PutUint32(f.b[f.start:], uint32(len(f.b)-f.start))
	return f.b
}
