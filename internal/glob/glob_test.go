package glob

import (
	"strings"
	"testing"
)

func TestMatch(t *testing.T) {
	for _, test := range []struct {
		pattern, text string
		want          bool
	}{
		{"*", "", true},
		{"", "a", false},
		{"a*b*c", "aXbXbc", true},
		{"a*b", "abX", false},
		{"h?llo", "hello", true},
		{"?", "é", false},
		{"\xff", "\xfe", false},
		{"[a-c]x", "bx", true},
		{"[c-a]", "b", true},
		{"[^a-c]", "b", false},
		{"[^a-c]", "d", true},
		{`[\]]`, "]", true},
		{"[ab", "b", true},
		{"[]", "]", false},
		{`\*`, "*", true},
		{`\*`, "a", false},
		{`a\`, `a\`, true},
		// Backtracking over every star would never finish.
		{strings.Repeat("a*", 50) + "b", strings.Repeat("a", 1000), false},
	} {
		if got := Match(test.pattern, test.text); got != test.want {
			t.Errorf("Match(%.20q, %.20q) = %v", test.pattern, test.text, got)
		}
	}
}
