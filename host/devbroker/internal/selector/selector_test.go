package selector

import (
	"strings"
	"testing"
)

func lookup(name string) any {
	return map[string]any{
		"colour": "dark red", "name": "O'Neil", "size": int32(7), "count": uint8(7), "price": 2.5,
		"urgent": true, "rate": "5%", "blob": []byte{1},
	}[name]
}

func TestSelectorsFollowSQLsThreeValuedLogic(t *testing.T) {
	for want, texts := range map[bool][]string{
		true: {
			"", "colour = 'dark red'", "name='O''Neil'", "size = 7.0", "size = count", "size <> 8", "size > -1",
			"size >= 7 and size <= 7", "price < 2.6e0", "urgent", "urgent = TRUE", "NOT size < 7",
			"size = 1 AND size = 2 OR urgent", "missing = 1 OR urgent", "NOT (missing = 1 AND size = 1)",
			"size BETWEEN 7 AND 9", "size NOT BETWEEN 1 AND 6", "colour IN ('a', 'dark red')", "colour not in ('a')",
			"colour LIKE 'd_rk%'", "rate LIKE '_!%' ESCAPE '!'", "missing IS NULL", "size IS NOT NULL",
		},
		false: {
			"Colour = 'dark red'", "colour = 'Dark red'", "size = '7'", "size <> '7'", "size > 7", "size < 7", "colour > 'a'",
			"size", "missing = 1", "missing <> 1", "NOT missing = 1", "missing NOT IN ('a')", "missing NOT LIKE 'a'",
			"size = 1 AND (size = 2 OR urgent)", "size BETWEEN 8 AND 9", "colour LIKE 'dark'", "colour LIKE 'd.rk%'",
			"colour LIKE '%!%' ESCAPE '!'", "blob = blob", "blob IN ('a')", "size IS NULL",
		},
	} {
		for _, text := range texts {
			if s, err := Parse(text); err != nil || s.Matches(lookup) != want {
				t.Errorf("%s: want %v (error: %v)", text, want, err)
			}
		}
	}
}

func TestAFaultySelectorSaysWhatWasExpected(t *testing.T) {
	for text, want := range map[string]string{
		"size =":         "expected a name or a value, found the end",
		"size == 1":      "expected a name or a value, found =",
		`colour = "red"`: `expected a name or a value, found "`,
		"colour = 'red":  "expected text in single quotes, found '",
		"(size = 1":      "expected ), found the end",
		"size + 1 = 8":   "expected the end, found +",
		"size NOT 1":     "expected BETWEEN, IN or LIKE, found 1",
		"size = NULL":    "expected a name or a value, found NULL",
	} {
		if _, err := Parse(text); err == nil || err.Error() != want {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestASelectorMayBeAsLongAsTheLimitAndNoLonger(t *testing.T) {
	if _, err := Parse(strings.Repeat("a", MaxLength)); err != nil {
		t.Error(err)
	}
	if _, err := Parse(strings.Repeat("a", MaxLength+1)); err == nil {
		t.Error("a selector over the limit was parsed")
	}
}

func FuzzASelectorAndItsNegationNeverBothMatch(f *testing.F) {
	f.Add("colour LIKE 'd_rk%' ESCAPE '!' AND size NOT IN ('a','b') OR price IS NOT NULL")
	f.Add(strings.Repeat("(", 80) + "size" + strings.Repeat(" BETWEEN 1 AND 9)", 80))
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Parse(text)
		if err != nil {
			return
		}
		negation, err := Parse("NOT (" + text + ")")
		if s.Matches(lookup) && err == nil && negation.Matches(lookup) {
			t.Fatalf("both match: %s", text)
		}
	})
}
