package wire

import (
	"fmt"
	"math"
)

// Fields are the items of a performative or other composite. The first fault
// met in reading them is kept in Err, and a faulty field reads as absent.
type Fields struct {
	Item [14]Value
	Err  error
}

// Read fills f from a list. Items beyond those that AMQP defines are ignored.
func (f *Fields) Read(list Value) {
	count, items, err := list.List()
	for i := 0; i < min(count, len(f.Item)) && err == nil; i++ {
		f.Item[i], items, err = Split(items)
	}
	f.Err = err
}

func (f *Fields) fault(i int, want string) {
	if f.Err == nil {
		f.Err = fmt.Errorf("field %d must be %s", i, want)
	}
}

// Require makes it a fault for any of the fields to be absent.
func (f *Fields) Require(fields ...int) {
	for _, i := range fields {
		if f.Item[i].Null() {
			f.fault(i, "present")
		}
	}
}

// Uint reads an unsigned field of up to 32 bits.
func (f *Fields) Uint(i int, absent uint32) uint32 {
	n, ok := f.Item[i].Uint()
	if ok && n <= math.MaxUint32 {
		return uint32(n)
	}
	if !f.Item[i].Null() {
		f.fault(i, "an unsigned integer")
	}
	return absent
}

// Bool reads a boolean field that defaults to false.
func (f *Fields) Bool(i int) bool {
	switch v := f.Item[i]; v.code() {
	case 0x41:
		return true
	case 0x56:
		return v[1] != 0
	case 0x40, 0x42:
	default:
		f.fault(i, "a boolean")
	}
	return false
}

// Bytes reads a string, symbol or binary field, without copying it.
func (f *Fields) Bytes(i int) []byte {
	b, ok := f.Item[i].Bytes()
	if !ok && !f.Item[i].Null() {
		f.fault(i, "text")
	}
	return b
}

// Text reads a string or symbol field.
func (f *Fields) Text(i int) string { return string(f.Bytes(i)) }
