package command

import (
	"fmt"
	"strings"
	"testing"
)

// outline shows arguments as TOKEN:value, (a block) and {choices}, with ? for optional, * for multiple,
// and ** if the token is repeated too.
func outline(arguments []Argument) string {
	var words []string
	for _, a := range arguments {
		word := map[ArgumentKind]string{Value: a.Name, Block: fmt.Sprintf("(%s)", outline(a.Parts)), OneOf: fmt.Sprintf("{%s}", outline(a.Parts))}[a.Kind]
		word = strings.Trim(a.Token+":"+word, ":")
		for i, set := range []bool{a.Optional, a.Multiple, a.MultipleToken} {
			if set {
				word += "?**"[i : i+1]
			}
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func TestArgumentsFollowTheSyntax(t *testing.T) {
	for syntax, want := range map[string]string{
		"":                                       "",
		"key [key ...] timeout":                  "key* timeout",
		"[name [name ...]]":                      "name?*",
		"[name ...]":                             "name?*",
		"key field value [field value ...]":      "key (field value)*",
		"key [RANK rank] [REV]":                  "key RANK:rank? REV?",
		"[LIMIT offset count]":                   "LIMIT:(offset count)?",
		"[GET pattern [GET pattern ...]]":        "GET:pattern?**",
		"[WEIGHTS weight [weight ...]]":          "WEIGHTS:weight?*",
		"<* | id> [NX | EX seconds]":             "{* id} {NX EX:seconds}?",
		"[AGGREGATE <SUM | MIN>]":                "AGGREGATE:{SUM MIN}?",
		"[<MAXLEN | MINID> [= | ~] threshold]":   "({MAXLEN MINID} {= ~}? threshold)?",
		"<GET a | SET b> [<GET a | SET b> ...]":  "{GET:a SET:b}*",
		"[TYPE <A | B> | ID id [id ...]] [FORCE": "{TYPE:{A B} ID:id*}? FORCE?",
	} {
		if got := outline((&Def[int]{Syntax: syntax}).Arguments()); got != want {
			t.Errorf("%q gives %q, want %q", syntax, got, want)
		}
	}
}
