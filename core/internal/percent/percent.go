// Package percent is the percent-encoding of net/url, whose import would link an
// IP address parser into the module.
package percent

import (
	"strconv"
	"strings"
)

// QueryEscape encodes a name or a value of a form.
func QueryEscape(text string) string { return strings.ReplaceAll(escape(text, " "), " ", "+") }

// PathEscape encodes one segment of a path.
func PathEscape(text string) string { return escape(text, "$&+:=@") }

// escape encodes every byte but the unreserved ones of RFC 3986 and those in kept.
func escape(text, kept string) string {
	const digits = "0123456789ABCDEF"
	var out []byte
	done := 0
	for i := range len(text) {
		c := text[i]
		unreserved := c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || c == '-' || c == '.' || c == '_' || c == '~'
		if !unreserved && strings.IndexByte(kept, c) < 0 {
			out = append(append(out, text[done:i]...), '%', digits[c>>4], digits[c&15])
			done = i + 1
		}
	}
	if done == 0 {
		return text
	}
	return string(append(out, text[done:]...))
}

// PathUnescape decodes text. It reports false if a % lacks its two digits.
func PathUnescape(text string) (plain string, ok bool) {
	var out []byte
	for {
		before, after, found := strings.Cut(text, "%")
		switch {
		case !found && out == nil:
			return text, true
		case !found:
			return string(append(out, text...)), true
		case len(after) < 2:
			return "", false
		}
		c, err := strconv.ParseUint(after[:2], 16, 8)
		if err != nil {
			return "", false
		}
		out, text = append(append(out, before...), byte(c)), after[2:]
	}
}
