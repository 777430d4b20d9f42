package oauth

import "testing"

func TestAServerIsNamedWithoutItsLoginQueryOrFragment(t *testing.T) {
	for address, want := range map[string]string{
		"https://id.example:8443/a%20b/token": " at id.example:8443/a%20b/token",
		"https://[::1]/token?key=secret":      " at [::1]/token",
		"https://id.example#secret":           " at id.example",
		"https://app:se@cret@id.example/t":    " at id.example/t",
		"https://app:se/cret@id.example/t":    "",
		"https://app:se#cret@id.example/t":    "",
		"https://id.example/t?key=a@secret":   "",
		"https://id.example/t\nsecret":        "",
		"app:secret@id.example":               "",
		"":                                    "",
	} {
		if got := at(address); got != want {
			t.Errorf("at(%q) = %q, want %q", address, got, want)
		}
	}
}
