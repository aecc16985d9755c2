package dashboard

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func FuzzEscape(f *testing.F) {
	for _, seed := range []string{"", "jobs", `a\x41\\`, " a b ", "\xff\x00\n", "größe\u202e\u00a0\ufffd", "\xe2\x82"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, key string) {
		text := Escape(key)
		invisible := strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) || strings.TrimSpace(text) != text
		if unescape(text) != key || !utf8.ValidString(text) || invisible {
			t.Fatalf("%q became %q, and then %q", key, text, unescape(text))
		}
	})
}

func TestStrayBackslashesAreTyped(t *testing.T) {
	for _, text := range []string{`jobs\*`, `\`, `\x`, `\x4`, `\xzz`, `\x+1`} {
		if got := unescape(text); got != text {
			t.Errorf("%s became %q", text, got)
		}
	}
}
