package percent

import (
	"net/url"
	"testing"
)

func FuzzItAgreesWithNetURL(f *testing.F) {
	for c := range 256 {
		one := string([]byte{byte(c)})
		f.Add("a" + one + "%" + one + "1")
	}
	for _, text := range []string{"", "plain", "%", "100%", "%4", "%41", "a%2Fb%2fc+d e", "%25%32", "%00", "é"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, want := QueryEscape(text), url.QueryEscape(text); got != want {
			t.Errorf("QueryEscape(%q) = %q, want %q", text, got, want)
		}
		if got, want := PathEscape(text), url.PathEscape(text); got != want {
			t.Errorf("PathEscape(%q) = %q, want %q", text, got, want)
		}
		want, err := url.PathUnescape(text)
		if got, ok := PathUnescape(text); got != want || ok != (err == nil) {
			t.Errorf("PathUnescape(%q) = %q, %v, want %q, %v", text, got, ok, want, err)
		}
	})
}
