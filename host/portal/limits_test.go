package portal

import (
	"strings"
	"testing"
)

func TestANumberMayHave1000CharactersAndAnExponentOf999(t *testing.T) {
	for fits, over := range map[string]string{
		strings.Repeat("1", 1000): strings.Repeat("1", 1001),
		"1e999":                   "1e1000",
		"1E-999":                  "1E-1000",
	} {
		if _, err := parse(strings.NewReader("[" + fits + "]")); err != nil {
			t.Error(err)
		}
		_, err := parse(strings.NewReader("[" + over + "]"))
		wantError(t, err, "at most 1,000 characters, with an exponent under 1,000")
	}
}
