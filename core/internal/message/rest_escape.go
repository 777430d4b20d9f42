package message

import (
	"fmt"
	"strings"
)

// escaping says which bytes stand for themselves in one part of a request.
type escaping uint8

const (
	inPath    escaping = iota // the unreserved characters of a URL, and /
	inSegment                 // the same without /
	inName                    // the characters of an HTTP token, but for %
	inValue                   // printable ASCII that separates nothing in a header
)

func (e escaping) keeps(c byte) bool {
	switch {
	case c|0x20 >= 'a' && c|0x20 <= 'z', c >= '0' && c <= '9', c == '-', c == '.', c == '_', c == '~':
		return true
	case e == inName:
		return strings.IndexByte("!#$&'*+^`|", c) >= 0
	case e == inValue:
		return c >= ' ' && c <= '~' && c != '%' && c != ';' && c != ',' && c != '"'
	}
	return c == '/' && e == inPath
}

// escape percent-encodes text. HTTP trims a space at either end, so that too is
// encoded.
func (e escaping) escape(text string) string {
	const digits = "0123456789ABCDEF"
	var out []byte
	kept := 0
	for i := range len(text) {
		if c := text[i]; !e.keeps(c) || c == ' ' && (i == 0 || i == len(text)-1) {
			out = append(append(out, text[kept:i]...), '%', digits[c>>4], digits[c&15])
			kept = i + 1
		}
	}
	if kept == 0 {
		return text
	}
	return string(append(out, text[kept:]...))
}

// HeaderFault says why text cannot be the value of a header that Solace is not
// known to decode, as the end of a sentence. It is empty if it can. Text past
// ASCII is a fault because fetch would send it as Latin-1.
func HeaderFault(text string, limit int) string {
	if len(text) > limit {
		return fmt.Sprintf("is %d bytes long, over REST's limit of %d", len(text), limit)
	}
	for i := range len(text) {
		switch c := text[i]; {
		case c == '\r' || c == '\n':
			return "holds a line break, which an HTTP header cannot"
		case c < ' ' || c > '~':
			return "holds a character that is not printable ASCII, which an HTTP header cannot carry unchanged"
		case c == ' ' && (i == 0 || i == len(text)-1):
			return "starts or ends with a space, which HTTP would trim"
		}
	}
	return ""
}
