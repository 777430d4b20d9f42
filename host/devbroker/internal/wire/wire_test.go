package wire

import (
	"bytes"
	"encoding/hex"
	"reflect"
	"strings"
	"testing"
	"time"
)

func unhex(s string) []byte {
	b, err := hex.DecodeString(strings.ReplaceAll(s, " ", ""))
	if err != nil {
		panic(err)
	}
	return b
}

// The encodings are from part 1, section 1.6 of the AMQP 1.0 specification.
var scalars = map[string]any{
	"40": nil, "41": true, "42": false, "5601": true, "50ff": uint8(255), "600102": uint16(258),
	"43": uint32(0), "5207": uint32(7), "7000010000": uint32(65536),
	"44": uint64(0), "5307": uint64(7), "800000000100000000": uint64(1 << 32),
	"51ff": int8(-1), "61fffe": int16(-2), "54fd": int32(-3), "71fffffffc": int32(-4),
	"55fb": int64(-5), "81fffffffffffffffa": int64(-6), "723fc00000": float32(1.5), "823ff8000000000000": 1.5,
	"830000013167adb8a1": time.Date(2011, 7, 26, 18, 21, 3, 521e6, time.UTC),
	"a0020102":           []byte{1, 2}, "a1026869": "hi", "b1000000026869": "hi", "a3026869": "hi",
	"98" + strings.Repeat("00", 15) + "01": [16]byte{15: 1},
	"7300000041":                           Value{0x73, 0, 0, 0, 0x41},
}

func TestEveryEncodingOfAScalarIsReadAndWrittenBack(t *testing.T) {
	for encoded, want := range scalars {
		b := unhex(encoded)
		for _, input := range [][]byte{b, Append(nil, want)} {
			v, rest, err := Split(append(input, 0xee))
			if err != nil || len(rest) != 1 || !reflect.DeepEqual(v.Scalar(), want) {
				t.Errorf("%x: got %#v and %v, want %#v", input, v.Scalar(), err, want)
			}
		}
		if _, _, err := Split(b[:len(b)-1]); err == nil {
			t.Errorf("%s was read without its last byte", encoded)
		}
	}
}

func TestACapabilityIsFoundAloneOrInEitherKindOfArray(t *testing.T) {
	for _, encoded := range []string{"a3026869", "e007 02 a3 0161 026869", "f00000000b 00000001 b3 000000026869"} {
		if v := Value(unhex(encoded)); !v.Has("hi") || v.Has("h") {
			t.Errorf("%s should hold only hi", encoded)
		}
	}
}

func TestADescriptorMayBeASymbol(t *testing.T) {
	v := Value(append(Append([]byte{0}, Symbol("amqp:accepted:list")), 0x45))
	if code, _, _ := v.Described(); code != Accepted {
		t.Fatalf("got 0x%x", code)
	}
}

func FuzzNoValueIsReadPastItsEnd(f *testing.F) {
	for encoded := range scalars {
		f.Add(unhex(encoded))
	}
	f.Add(Append(nil, Composite(Source, Map{Symbol("a"), List{1}}, Symbols{"b", "c"})))
	f.Add(unhex("d0 00000004 ffffffff"))
	f.Add(bytes.Repeat([]byte{0}, 1000))
	f.Fuzz(func(t *testing.T, b []byte) {
		v, rest, err := Split(b)
		if err != nil {
			return
		}
		if len(v)+len(rest) != len(b) || !IsScalar(v.Scalar()) {
			t.Fatalf("%x was split into %x and %x", b, v, rest)
		}
		v = v[:len(v):len(v)] // so that reading further panics
		_, inner, _ := v.Described()
		for _, v := range []Value{v, inner} {
			v.Has("b")
			_ = v.Pairs(func(key, value Value) { key.Scalar(); value.Scalar() })
			var fields Fields
			fields.Read(v)
			_, _, _ = fields.Bool(0), fields.Uint(1, 0), fields.Text(2)
		}
	})
}
