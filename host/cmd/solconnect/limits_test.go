//go:build !race

// The race detector would take gigabytes for a line this long.

package main

import (
	"bytes"
	"io"
	"strings"
	"testing"
)

func TestAMessageObjectMayFill400MiBAndOneByteMoreIsRefusedByName(t *testing.T) {
	const object = `{"body": "a"}`
	spaces := bytes.Repeat([]byte(" "), 1<<20)
	read := func(extra int) (documents []document) {
		parts := []io.Reader{strings.NewReader(object), bytes.NewReader(spaces[len(object)-extra:])}
		for range 399 {
			parts = append(parts, bytes.NewReader(spaces))
		}
		in := input{stdin: io.MultiReader(append(parts, strings.NewReader("\n"+object))...), jsonl: true}
		for doc := range in.documents() {
			documents = append(documents, doc)
		}
		if len(documents) != 2 || documents[1].err != nil {
			t.Fatalf("the line after it is lost: %+v", documents)
		}
		return documents
	}
	if doc := read(0)[0]; doc.err != nil || doc.size != 400<<20 {
		t.Errorf("%d bytes give %v", doc.size, doc.err)
	}
	wantError(t, read(1)[0].err, "limit of 400 MiB")
}
