package pack

import (
	"bytes"
	"math"
	"strings"
	"testing"

	"github.com/tinylib/msgp/msgp"
)

// The values on both sides of each change of width.
var (
	lengths  = []int{0, 15, 16, 31, 32, 255, 256, 65535, 65536}
	integers = []int64{math.MinInt64, math.MinInt32 - 1, math.MinInt32, -32769, -32768, -129, -128, -33, -32, -1,
		0, 127, 128, 255, 256, 32767, 32768, math.MaxInt32, math.MaxInt32 + 1, math.MaxInt64}
)

// samples are pairs of one value as this package and as msgp encode it.
func samples() (pairs [][2][]byte) {
	add := func(ours, theirs []byte) { pairs = append(pairs, [2][]byte{ours, theirs}) }
	add(AppendNil(nil), msgp.AppendNil(nil))
	add(AppendBool(nil, true), msgp.AppendBool(nil, true))
	add(AppendBool(nil, false), msgp.AppendBool(nil, false))
	for _, n := range integers {
		add(AppendInt64(nil, n), msgp.AppendInt64(nil, n))
	}
	for _, n := range lengths {
		text, values := strings.Repeat("x", n), make([]byte, 2*n)
		add(AppendString(nil, text), msgp.AppendString(nil, text))
		add(AppendBytes(nil, []byte(text)), msgp.AppendBytes(nil, []byte(text)))
		add(append(AppendArrayHeader(nil, uint32(n)), values[:n]...), append(msgp.AppendArrayHeader(nil, uint32(n)), values[:n]...))
		add(append(AppendMapHeader(nil, uint32(n)), values...), append(msgp.AppendMapHeader(nil, uint32(n)), values...))
	}
	return pairs
}

func TestTheWritersGiveTheBytesThatMsgpDoes(t *testing.T) {
	for _, pair := range samples() {
		if !bytes.Equal(pair[0], pair[1]) {
			t.Errorf("got %.12x, want %.12x", pair[0], pair[1])
		}
	}
}

type reading[T comparable] struct {
	value T
	left  int
	ok    bool
}

func read[T comparable](value T, rest []byte, err error) reading[T] {
	if err != nil {
		return reading[T]{}
	}
	return reading[T]{value, len(rest), true}
}

func agree[T comparable](t *testing.T, what string, got, want reading[T]) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %.60v, want %.60v", what, got, want)
	}
}

func FuzzTheReadersAgreeWithMsgp(f *testing.F) {
	for _, pair := range samples() {
		f.Add(pair[1])
		f.Add(pair[1][:len(pair[1])-1])
	}
	for lead := range 256 {
		f.Add([]byte{byte(lead)})
		f.Add([]byte{byte(lead), 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14})
		f.Add([]byte{byte(lead), 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xfe})
	}
	f.Fuzz(func(t *testing.T, b []byte) {
		rest, err := Skip(b)
		theirRest, theirErr := msgp.Skip(b)
		agree(t, "skip", read(0, rest, err), read(0, theirRest, theirErr))
		whole := theirErr == nil

		agree(t, "bool", read(ReadBoolBytes(b)), read(msgp.ReadBoolBytes(b)))
		if kind := msgp.NextType(b); kind != msgp.Float32Type && kind != msgp.Float64Type {
			agree(t, "integer", read(ReadInt64Bytes(b)), read(msgp.ReadInt64Bytes(b)))
		}
		if !IsNil(b) {
			var text string
			rest, err = ReadString(b, &text)
			agree(t, "text", read(text, rest, err), read(msgp.ReadStringBytes(b)))
		}
		content, rest, err := ReadBytesBytes(b, []byte("old"))
		theirs, theirRest, theirErr := msgp.ReadBytesBytes(b, nil)
		agree(t, "bytes", read(string(content), rest, err), read(string(theirs), theirRest, theirErr))

		list, entries := read(ReadArrayHeaderBytes(b)), read(ReadMapHeaderBytes(b))
		if whole {
			agree(t, "list", list, read(msgp.ReadArrayHeaderBytes(b)))
			agree(t, "map", entries, read(msgp.ReadMapHeaderBytes(b)))
		}
		if int64(list.value) > int64(max(15, len(b))) {
			t.Errorf("%d bytes were let claim %d items", len(b), list.value)
		}
		for left := range min(len(b), 64) + 1 {
			(&Error{left: left}).Path(b) // must end, and not panic, wherever the fault is
		}
	})
}
