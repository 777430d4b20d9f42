package amqpconn

import (
	"bytes"
	"encoding/binary"
	"math"
	"strings"
	"testing"
)

// testOutbox has a link "a" with handle 7, on channel 3, and frames of 512 bytes.
type testOutbox struct {
	*outbox
	t    *testing.T
	link *credit
}

// newTestOutbox starts every count at start.
func newTestOutbox(t *testing.T, start uint32) testOutbox {
	link := &credit{handle: 7, deliveryCount: start, answered: make(chan struct{})}
	return testOutbox{&outbox{
		channel: 3, maxFrame: 512, links: map[string]*credit{"a": link},
		nextOutgoingID: start, nextDelivery: start, incomingWindow: 5000, outgoingWindow: 5000,
	}, t, link}
}

// frameOf makes a frame of unsigned numbers and booleans.
func frameOf(code byte, values ...any) []byte {
	f := beginFrame(nil, 3, code)
	for _, v := range values {
		switch v := v.(type) {
		case bool:
			f.bool(v)
		case uint32:
			f.uint(v)
		default:
			f.uint(uint32(v.(int)))
		}
	}
	return f.end()
}

type parsedFrame struct {
	code byte
	fields
	payload []byte
}

func parseFrames(b []byte) (frames []parsedFrame) {
	for len(b) > 0 {
		size := binary.BigEndian.Uint32(b)
		performative, payload, _ := cut(b[frameHeaderBytes:size])
		f := parsedFrame{payload: payload}
		f.code = f.read(performative)
		frames, b = append(frames, f), b[size:]
	}
	return frames
}

// grant is the broker's flow frame, when it has had frames and deliveries.
func (o testOutbox) grant(frames uint32, window int, deliveries uint32, linkCredit int, echo bool) error {
	flow := parseFrames(frameOf(codeFlow, frames, window, 0, 0, 0, deliveries, linkCredit, 0, false, echo))[0]
	return o.incoming(codeFlow, &flow.fields, "a")
}

// written is what reaches the socket when go-amqp writes frame, if any.
func (o testOutbox) written(frame []byte) []parsedFrame {
	staged, frame, err := o.take(nil, frame)
	if err != nil {
		o.t.Fatal(err)
	}
	return parseFrames(append(staged, frame...))
}

// fill stages small messages until there is no credit, and returns their IDs.
func (o testOutbox) fill() (ids []uint32) {
	for id, ok := o.stage(o.link, []byte("h"), nil, false); ok; id, ok = o.stage(o.link, []byte("h"), nil, false) {
		ids = append(ids, id)
	}
	return ids
}

func TestCreditCountsFromWhatTheBrokerHadSeenEvenAcrossAWrap(t *testing.T) {
	for _, start := range []uint32{0, math.MaxUint32 - 2} {
		o := newTestOutbox(t, start)
		for _, step := range []struct {
			seen                     uint32
			window, linkCredit, want int
		}{{0, 100, 0, 0}, {0, 100, 5, 5}, {2, 100, 5, 2}, {3, 100, 1, 0}, {7, 4, 100, 4}, {9, 0, 100, 0}} {
			if err := o.grant(start+step.seen, step.window, start+step.seen, step.linkCredit, false); err != nil {
				t.Fatal(err)
			}
			if got := len(o.fill()); got != step.want {
				t.Errorf("from %d, %+v let %d messages go", start, step, got)
			}
		}
		for i, f := range o.written(nil) {
			if f.code != codeTransfer || f.fields[0].uint() != 7 || f.fields[1].uint() != start+uint32(i) {
				t.Errorf("frame %d is %+v", i, f)
			}
		}
	}
}

func TestALargeMessageLeavesInFramesAsTheWindowOpens(t *testing.T) {
	o := newTestOutbox(t, 0)
	head, body := bytes.Repeat([]byte("h"), 600), bytes.Repeat([]byte("b"), 2000)
	_ = o.grant(0, 2, 0, 10, false)
	o.stage(o.link, head, body, true)
	frames := o.written(nil)
	for len(frames) < 6 {
		if !o.backlogged() || len(frames)%2 != 0 {
			t.Fatalf("%d frames left through windows of 2", len(frames))
		}
		_ = o.grant(uint32(len(frames)), 2, 0, 10, false)
		if len(o.fill()) > 0 {
			t.Fatal("another message cut in")
		}
		frames = append(frames, o.written(nil)...)
	}
	var whole []byte
	for i, f := range frames {
		if whole = append(whole, f.payload...); len(f.payload) > 512-transferOverhead || f.fields[5].bool() != (i < 5) || f.fields[1].null() != (i > 0) {
			t.Errorf("frame %d is %+v", i, f)
		}
	}
	if o.backlogged() || !bytes.Equal(whole, append(head, body...)) {
		t.Errorf("%d bytes left", len(whole))
	}
}

func TestNoTransferFollowsADetachOrAnEnd(t *testing.T) {
	for _, last := range [][]byte{frameOf(codeDetach, 7, true), frameOf(codeEnd), frameOf(codeClose)} {
		o := newTestOutbox(t, 0)
		_ = o.grant(0, 1, 0, 10, false)
		o.stage(o.link, nil, make([]byte, 2000), false)
		if frames := o.written(last); len(frames) != 2 || frames[0].code != codeTransfer {
			t.Errorf("what was staged did not go first: %+v", frames)
		}
		_ = o.grant(1, 100, 0, 10, true)
		if ids, frames := o.fill(), o.written(nil); len(ids)+len(frames) > 0 {
			t.Errorf("after % x came %+v", last, frames)
		}
	}
}

func TestGoAMQPsFlowFramesCountOurTransfers(t *testing.T) {
	o := newTestOutbox(t, 0)
	_ = o.grant(0, 1000, 0, 300, false)
	o.fill()
	flow := o.written(frameOf(codeFlow, 9, 5000, 0, 5000, 1, 4, 64))[300]
	for i, want := range []uint32{9, 5000, 300, 5000, 1, 4, 64} {
		if got := flow.fields[i].uint(); got != want {
			t.Errorf("field %d is %d, not %d", i, got, want)
		}
	}
}

func TestTheBrokerIsAnsweredButCannotPileUpAnswers(t *testing.T) {
	o := newTestOutbox(t, 0)
	_ = o.grant(0, 100, 0, 3, false)
	o.fill()
	o.written(nil)
	_ = o.grant(1, 100, 1, 10, true)
	_ = o.settle(1, 2, false)
	frames := o.written(nil)
	if f := frames[0]; f.code != codeFlow || f.fields[2].uint() != 3 || f.fields[4].uint() != 7 || f.fields[5].uint() != 3 || f.fields[6].uint() != 8 {
		t.Errorf("the echo is %+v", f)
	}
	if f := frames[1]; f.code != codeDisposition || f.fields[0].bool() || f.fields[1].uint() != 1 || f.fields[2].uint() != 2 || !f.fields[3].bool() {
		t.Errorf("the settlement is %+v", f)
	}
	if err := o.settle(2, 3, true); err == nil || !strings.Contains(err.Error(), "the next to be sent was 3") {
		t.Errorf("settling the future gave %v", err)
	}
	for i := range maxAnswers + 1 {
		if err := o.grant(1, 100, 1, 10, true); (err != nil) != (i == maxAnswers) {
			t.Fatalf("echo %d gave %v", i, err)
		}
	}
}

func TestADrainUsesUpTheCreditThatNoMessageHasTaken(t *testing.T) {
	o := newTestOutbox(t, 0)
	drain := parseFrames(frameOf(codeFlow, 0, 100, 0, 0, 0, 0, 10, 0, true))[0]
	_ = o.incoming(codeFlow, &drain.fields, "a")
	o.stage(o.link, []byte("h"), nil, false)
	frames := o.written(nil)
	if len(frames) != 2 || frames[0].code != codeTransfer {
		t.Fatalf("the frames are %+v", frames)
	}
	if f := frames[1]; f.code != codeFlow || f.fields[2].uint() != 1 || f.fields[5].uint() != 10 || f.fields[6].uint() != 0 || !f.fields[8].bool() {
		t.Errorf("the answer is %+v", f)
	}
	if ids := o.fill(); len(ids) > 0 {
		t.Errorf("%d messages went after the drain", len(ids))
	}
	_ = o.grant(1, 100, 10, 3, false)
	if frames := o.written(nil); len(frames) > 0 || len(o.fill()) != 3 {
		t.Errorf("new credit was drained too: %+v", frames)
	}
}
