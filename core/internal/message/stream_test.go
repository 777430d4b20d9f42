package message

import (
	"bytes"
	"flag"
	"reflect"
	"strings"
	"testing"

	"github.com/tinylib/msgp/msgp"
	"pgregory.net/rapid"

	"github.com/solconnect/solconnect/abi"
)

func init() { _ = flag.Set("rapid.seed", "1") }

// sameAnswer compares a streaming function with the operation that it stands in
// for, and reports whether it served the request.
func sameAnswer[A, R any, PA interface {
	*A
	msgp.Unmarshaler
}, PR interface {
	*R
	msgp.Marshaler
	msgp.Unmarshaler
}](t rapid.TB, stream func(args, out []byte) ([]byte, bool), op func(PA) (R, error), args []byte) bool {
	t.Helper()
	reply, ok := stream(args, []byte("head"))
	if !ok {
		return false
	}
	var in A
	if _, err := PA(&in).UnmarshalMsg(args); err != nil {
		t.Fatalf("the stream served what the codec refuses: %v", err)
	}
	want, err := op(&in)
	if err != nil {
		t.Fatalf("the stream served what the operation refuses: %v", err)
	}
	if reply = bytes.TrimPrefix(reply, []byte("head")); abi.Check(reply) != nil {
		t.Fatalf("the reply is not one msgpack value: %q", reply)
	}
	var got R
	if _, err := PR(&got).UnmarshalMsg(reply); err != nil {
		t.Fatal(err)
	}
	dropEmptyLists(reflect.ValueOf(&got).Elem())
	dropEmptyLists(reflect.ValueOf(&want).Elem())
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("streamed\n%+v\nwant\n%+v", got, want)
	}
	return true
}

func dropEmptyLists(v reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		for _, field := range v.Fields() {
			dropEmptyLists(field)
		}
	case reflect.Slice:
		if v.Len() == 0 {
			v.SetZero()
		}
		for _, item := range v.Seq2() {
			dropEmptyLists(item)
		}
	}
}

// setOne gives field i of a struct a value that is valid for most fields.
func setOne(v any, i int) {
	switch field := reflect.ValueOf(v).Elem().Field(i).Addr().Interface().(type) {
	case *string:
		*field = "text"
	case *int64:
		*field = 200
	case *bool:
		*field = true
	case **int64:
		*field = new(int64(0))
	case **bool:
		*field = new(false)
	case *[]string:
		*field = []string{"x"}
	case *[]abi.Property:
		*field = []abi.Property{{Name: jmsMessageType, Type: abi.TypeByte, Value: jmsText}}
	}
}

func encode(t rapid.TB, v msgp.Marshaler) []byte {
	b, err := v.MarshalMsg(nil)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// A field added to the ABI fails here unless the stream maps it or gives up on it.
func TestStreamingLosesNoField(t *testing.T) {
	var slow []string
	for i := range reflect.TypeFor[abi.Message]().NumField() {
		in := abi.ToAMQPRequest{Mode: abi.ModePersistent, Destination: "queue://q", IDPrefix: "p", Messages: make([]abi.Message, 2)}
		setOne(&in.Messages[0], i)
		if !sameAnswer(t, StreamToAMQP, ToAMQP, encode(t, &in)) {
			slow = append(slow, reflect.TypeFor[abi.Message]().Field(i).Name)
		}
	}
	for i := range reflect.TypeFor[abi.AMQPMessage]().NumField() {
		in := abi.FromAMQPRequest{Source: "queue://q", Messages: make([]abi.AMQPMessage, 2)}
		setOne(&in.Messages[0], i)
		if !sameAnswer(t, StreamFromAMQP, FromAMQP, encode(t, &in)) {
			slow = append(slow, reflect.TypeFor[abi.AMQPMessage]().Field(i).Name)
		}
	}
	const want = "DMQEligible ClassOfService ElidingEligible IsReply SenderID SequenceNumber InvalidUTF8 DeliveryMode Redeliveries Omitted"
	if got := strings.Join(slow, " "); got != want {
		t.Errorf("the fields left to the generated codec are\n%s, want\n%s", got, want)
	}
}

func TestStreamingGivesTheAnswersOfTheGeneratedCodec(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		to := abi.ToAMQPRequest{Mapping: anyMapping.Draw(t, "mapping"), Mode: rapid.SampledFrom([]string{"direct", "persistent"}).Draw(t, "mode"),
			Destination: "topic://a/b", NowMs: 1 << 40, IDPrefix: "id-", FirstID: 98, Messages: rapid.SliceOfN(validMessage, 0, 20).Draw(t, "messages")}
		to.Messages = append(to.Messages, abi.Message{Destination: "queue://a*"}, abi.Message{})
		if !sameAnswer(t, StreamToAMQP, ToAMQP, encode(t, &to)) {
			t.Fatal("a usual to_amqp request was not streamed")
		}
		mapped, _ := ToAMQP(&to)
		from := abi.FromAMQPRequest{Mapping: to.Mapping, Source: "queue://q", Messages: mapped.Messages}
		if !sameAnswer(t, StreamFromAMQP, FromAMQP, encode(t, &from)) {
			t.Fatal("a usual from_amqp request was not streamed")
		}
	})
}

func TestStreamingAllocatesPerCallNotPerMessage(t *testing.T) {
	m := abi.Message{BodyLength: 256, Properties: []abi.Property{{Name: "a", Value: "x"}, {Name: "b", Type: "long", Value: "7"}}}
	to := abi.ToAMQPRequest{Mode: abi.ModePersistent, Destination: "queue://q", IDPrefix: "id-"}
	for range 256 {
		to.Messages = append(to.Messages, m)
	}
	mapped, _ := ToAMQP(&to)
	toArgs, fromArgs, out := encode(t, &to), encode(t, &abi.FromAMQPRequest{Messages: mapped.Messages}), make([]byte, 0, 1<<20)
	if n := testing.AllocsPerRun(5, func() { StreamToAMQP(toArgs, out); StreamFromAMQP(fromArgs, out) }); n > 4 {
		t.Errorf("512 messages took %v allocations", n)
	}
}

func FuzzStream(f *testing.F) {
	properties := []abi.Property{{Name: "a", Value: "x"}, {Name: "b", Type: "long", Value: "7"}}
	f.Add(encode(f, &abi.ToAMQPRequest{Mapping: rabbit, Mode: "persistent", Destination: "queue://q", IDPrefix: "i", FirstID: 300, NowMs: 1 << 40,
		Messages: []abi.Message{{Text: true, Priority: new(int64(9)), MessageID: "AMQP_ULONG:7", Properties: properties}, {}}}))
	f.Add(encode(f, &abi.FromAMQPRequest{Source: "topic://t", Messages: []abi.AMQPMessage{{To: "t", Durable: true, Annotations: properties, Properties: properties}}}))
	f.Add([]byte("\x80"))
	f.Add([]byte("\xde\x00\x00"))
	f.Add([]byte("\x81\xa8messages\x91\x81\xaaproperties\x91\x82\xa4name\x01\xa5value\xa0"))
	f.Fuzz(func(t *testing.T, args []byte) {
		if abi.Check(args) == nil {
			sameAnswer(t, StreamToAMQP, ToAMQP, args)
			sameAnswer(t, StreamFromAMQP, FromAMQP, args)
		}
	})
}
