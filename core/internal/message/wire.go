package message

import (
	"encoding/binary"
	"unsafe"

	"github.com/solconnect/solconnect/abi"
)

// cursor reads the usual msgpack encodings of a request that abi.Check has
// passed, so no length in it runs past the end. On meeting any other it gives up:
// it sets failed and from then on returns zero values.
type cursor struct {
	data   string
	at     int
	failed bool
}

// view returns b as a string without copying it.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func (c *cursor) giveUp() { c.failed, c.data, c.at = true, "\xc1", 0 }

// size reads the header of a map or an array, given the lead bytes of its short
// and its 16-bit form.
func (c *cursor) size(short, long byte) int {
	s, at := c.data, c.at
	if s[at]&0xf0 == short {
		c.at++
		return int(s[at] & 0x0f)
	}
	if s[at] == long {
		c.at += 3
		return int(s[at+1])<<8 | int(s[at+2])
	}
	c.giveUp()
	return 0
}

func (c *cursor) entries() int { return c.size(0x80, 0xde) }
func (c *cursor) items() int   { return c.size(0x90, 0xdc) }

func (c *cursor) text() string {
	s, at := c.data, c.at
	if s[at]&0xe0 != 0xa0 {
		return c.longText()
	}
	c.at = at + 1 + int(s[at]&0x1f)
	return s[at+1 : c.at]
}

func (c *cursor) longText() string {
	s, at := c.data, c.at
	switch s[at] {
	case 0xd9:
		c.at = at + 2 + int(s[at+1])
		return s[at+2 : c.at]
	case 0xda:
		c.at = at + 3 + int(s[at+1])<<8 + int(s[at+2])
		return s[at+3 : c.at]
	}
	c.giveUp()
	return ""
}

// integer reads a number that is not negative.
func (c *cursor) integer() (n int64) {
	s, at := c.data, c.at
	lead := s[at]
	if lead < 0x80 {
		c.at++
		return int64(lead)
	}
	if lead < 0xcc || lead > 0xd3 {
		c.giveUp()
		return 0
	}
	c.at = at + 1 + 1<<(lead&3)
	for i := at + 1; i < c.at; i++ {
		n = n<<8 | int64(s[i])
	}
	if lead >= 0xcf && s[at+1] >= 0x80 {
		c.giveUp()
	}
	return n
}

func (c *cursor) boolean() bool {
	lead := c.data[c.at]
	if c.at++; lead|1 != 0xc3 {
		c.giveUp()
	}
	return lead == 0xc3
}

// The keys of an abi.Property with their headers, as peek reads them. In wasm,
// comparing strings would be a call and a loop.
const (
	nameKey  = 0xa4<<32 | 'n'<<24 | 'a'<<16 | 'm'<<8 | 'e'
	typeKey  = 0xa4<<32 | 't'<<24 | 'y'<<16 | 'p'<<8 | 'e'
	valueKey = 0xa5<<40 | 'v'<<32 | 'a'<<24 | 'l'<<16 | 'u'<<8 | 'e'
)

// peek returns six bytes of s as one number, or 0 if s has fewer.
func peek(s string, at int) uint64 {
	if s = s[at:]; len(s) < 6 {
		return 0
	}
	return uint64(s[0])<<40 | uint64(s[1])<<32 | uint64(s[2])<<24 | uint64(s[3])<<16 | uint64(s[4])<<8 | uint64(s[5])
}

// properties appends a list of abi.Property to into, and also returns the list's
// own bytes, which a reply can repeat in one copy.
func (c *cursor) properties(into []abi.Property) (list []abi.Property, encoded string) {
	start := c.at
	for range c.items() {
		into = append(into, abi.Property{})
		if !c.property(&into[len(into)-1]) {
			c.giveUp()
			return nil, ""
		}
	}
	if c.failed {
		return nil, ""
	}
	return into, c.data[start:c.at]
}

// property reads a map of a name, perhaps a type, and a value, in that order.
func (c *cursor) property(p *abi.Property) bool {
	lead := c.data[c.at]
	if lead|1 != 0x83 || peek(c.data, c.at+1)>>8 != nameKey {
		return false
	}
	c.at += 6
	p.Name = c.text()
	if lead == 0x83 {
		if peek(c.data, c.at)>>8 != typeKey {
			return false
		}
		c.at += 5
		p.Type = c.text()
	}
	if peek(c.data, c.at) != valueKey {
		return false
	}
	c.at += 6
	p.Value = c.text()
	return true
}

// mapWriter appends one msgpack map at a time, leaving out zero values as the
// generated encoders do. A key comes with its msgpack header.
type mapWriter struct {
	out     []byte
	countAt int
}

func (w *mapWriter) begin() {
	w.out = append(w.out, 0xde, 0, 0)
	w.countAt = len(w.out) - 1
}

func (w *mapWriter) key(key string) []byte {
	w.out[w.countAt]++
	return append(w.out, key...)
}

func (w *mapWriter) text(key, value string) {
	if value != "" {
		w.anyText(key, value)
	}
}

func (w *mapWriter) anyText(key, value string) {
	if len(value) > 0xff {
		w.out = append(binary.BigEndian.AppendUint32(append(w.key(key), 0xdb), uint32(len(value))), value...)
		return
	}
	w.out = append(append(w.key(key), 0xd9, byte(len(value))), value...)
}

func (w *mapWriter) integer(key string, value int64) {
	if value != 0 {
		w.anyInteger(key, value)
	}
}

func (w *mapWriter) anyInteger(key string, value int64) {
	w.out = binary.BigEndian.AppendUint64(append(w.key(key), 0xd3), uint64(value))
}

// encoded writes a value that is msgpack already.
func (w *mapWriter) encoded(key, value string) {
	w.out = append(w.key(key), value...)
}
