package main

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/solconnect/solconnect/abi"
)

// bodies reads an input, with "!" for a document that was refused.
func bodies(in input) []string {
	var got []string
	for doc := range in.documents() {
		if doc.err != nil {
			doc.message.Body = []byte("!")
		}
		got = append(got, string(doc.message.Body))
	}
	return got
}

func TestLinesMeanTheSameHoweverTheyWereSaved(t *testing.T) {
	for name, text := range map[string]string{
		"clean":            "a\n é \n",
		"no last LF":       "a\n é ",
		"CRLF":             "a\r\n é \r\n",
		"UTF-8 BOM":        "\xef\xbb\xbfa\n é \n",
		"two files joined": "\ufeffa\r\n\ufeff é \r\n",
		"blank lines":      "\n\r\na\n \t\n é \n\n",
		"UTF-16, little":   "\xff\xfea\x00\r\x00\n\x00 \x00\xe9\x00 \x00\r\x00\n\x00",
		"UTF-16, big":      "\xfe\xff\x00a\x00\n\x00 \x00\xe9\x00 ",
	} {
		got := bodies(input{stdin: iotest.OneByteReader(strings.NewReader(text)), lines: true})
		if want := []string{"a", " é "}; !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestALineKeepsBytesThatAreNotText(t *testing.T) {
	got := bodies(input{stdin: strings.NewReader("\xff\x00\xc3\nMSH|1\rPID|2\n"), lines: true})
	if want := []string{"\xff\x00\xc3", "MSH|1\rPID|2"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLinesThatEndInCRAloneAreRefusedRatherThanSentAsOne(t *testing.T) {
	if got := bodies(input{stdin: strings.NewReader("a\rb\r"), lines: true}); !slices.Equal(got, []string{"!"}) {
		t.Errorf("got %q", got)
	}
}

func TestAWholeFileIsSentExactlyAsItIs(t *testing.T) {
	const text = "\xef\xbb\xbf a\r\n\r\n"
	if got := bodies(input{stdin: strings.NewReader(text)}); !slices.Equal(got, []string{text}) {
		t.Errorf("got %q", got)
	}
}

func TestABodyOf64MiBIsReadAndOneByteMoreIsRefusedByName(t *testing.T) {
	full := bytes.Repeat([]byte("x"), abi.MaxBodyBytes)
	sizes := func(lines bool, parts ...any) (got []int) {
		var readers []io.Reader
		for _, part := range parts {
			if text, ok := part.(string); ok {
				part = []byte(text)
			}
			readers = append(readers, bytes.NewReader(part.([]byte)))
		}
		in := input{stdin: io.MultiReader(readers...), lines: lines}
		for doc := range in.documents() {
			if doc.err != nil && strings.Contains(doc.err.Error(), "limit of 64 MiB") {
				got = append(got, -1)
			} else {
				got = append(got, len(doc.message.Body))
			}
		}
		return got
	}
	got := slices.Concat(sizes(false, full), sizes(false, full, "x"), sizes(true, full, "\r\n", full, "x\nab\n"))
	if want := []int{len(full), -1, len(full), -1, 2}; !slices.Equal(got, want) {
		t.Errorf("got sizes %d, want %d", got, want)
	}
}

func TestAReadErrorIsADocumentAndNeverAShortLine(t *testing.T) {
	broken := io.MultiReader(strings.NewReader("a\nhal"), iotest.ErrReader(errors.New("disk")))
	if got := bodies(input{stdin: broken, lines: true}); !slices.Equal(got, []string{"a", "!"}) {
		t.Errorf("got %q", got)
	}
}
