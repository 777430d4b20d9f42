package wire

import (
	"bytes"
	"encoding/binary"
	"math"
	"time"
)

// Scalar converts v to the Go type of the same width. A symbol is a string and
// a UUID is a [16]byte. Any other type stays a Value.
func (v Value) Scalar() any {
	n, _ := v.Uint()
	switch v.code() {
	case 0x40:
		return nil
	case 0x41, 0x42:
		return v[0] == 0x41
	case 0x56:
		return v[1] != 0
	case 0x50:
		return uint8(n)
	case 0x60:
		return uint16(n)
	case 0x43, 0x52, 0x70:
		return uint32(n)
	case 0x44, 0x53, 0x80:
		return n
	case 0x51:
		return int8(v[1])
	case 0x61:
		return int16(binary.BigEndian.Uint16(v[1:]))
	case 0x54:
		return int32(int8(v[1]))
	case 0x71:
		return int32(binary.BigEndian.Uint32(v[1:]))
	case 0x55:
		return int64(int8(v[1]))
	case 0x81:
		return int64(binary.BigEndian.Uint64(v[1:]))
	case 0x72:
		return math.Float32frombits(binary.BigEndian.Uint32(v[1:]))
	case 0x82:
		return math.Float64frombits(binary.BigEndian.Uint64(v[1:]))
	case 0x83:
		return time.UnixMilli(int64(binary.BigEndian.Uint64(v[1:]))).UTC()
	case 0x98:
		return [16]byte(v[1:])
	case 0xa0, 0xb0:
		return bytes.Clone(v.content())
	case 0xa1, 0xb1, 0xa3, 0xb3:
		return string(v.content())
	}
	return Value(bytes.Clone(v))
}

// IsScalar reports whether x is of a type that Scalar returns, or an int.
func IsScalar(x any) bool {
	switch x.(type) {
	case nil, bool, uint8, uint16, uint32, uint64, int8, int16, int32, int64, int,
		float32, float64, time.Time, [16]byte, []byte, string, Value:
		return true
	}
	return false
}
