package portal

import (
	"bytes"
	"os"
	"testing"
)

func FuzzAnEventFileIsRefusedOrSurvivesBeingSavedAgain(f *testing.F) {
	whole, err := os.ReadFile("testdata/order-created.json")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(whole)
	f.Add(whole[:len(whole)/2])
	f.Add([]byte("\ufeff" + `{"format": "solconnect-event", "format_version": 1.0, "name": 7}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		event, err := decodeEvent(data)
		if err != nil {
			return
		}
		saved, err := encodeEvent(event)
		if err == nil {
			event, err = decodeEvent(saved)
		}
		if err != nil {
			t.Fatalf("%v in %s", err, saved)
		}
		if again, err := encodeEvent(event); err != nil || !bytes.Equal(again, saved) {
			t.Fatalf("%s came back as %s, %v", saved, again, err)
		}
	})
}
