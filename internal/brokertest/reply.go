package brokertest

import (
	"strconv"
	"strings"
)

// Kind is the type of a reply. Where the wire has a byte for the type, it is that byte.
type Kind byte

// The kinds of RESP2 and RESP3.
const (
	Simple    Kind = '+'
	Error     Kind = '-'
	Integer   Kind = ':'
	Bulk      Kind = '$'
	Array     Kind = '*'
	NullBulk  Kind = 'b'
	NullArray Kind = 'a'
	Null      Kind = '_'
	Double    Kind = ','
	Boolean   Kind = '#'
	BigNumber Kind = '('
	Verbatim  Kind = '='
	Map       Kind = '%'
	Set       Kind = '~'
	Push      Kind = '>'
)

// brackets holds the notation of each aggregate kind.
var brackets = map[Kind]struct{ open, close string }{
	Array: {"[", "]"},
	Map:   {"{", "}"},
	Set:   {"~[", "]"},
	Push:  {">[", "]"},
}

// constants holds the replies that are written as one word.
var constants = map[string]Reply{
	"nil":       {Kind: NullBulk},
	"nil-array": {Kind: NullArray},
	"null":      {Kind: Null},
	"true":      {Kind: Boolean, Text: "t"},
	"false":     {Kind: Boolean, Text: "f"},
}

// Reply is one value from the server, exactly as it was sent.
type Reply struct {
	Kind  Kind
	Text  string  // a scalar's bytes, numbers included
	Elems []Reply // an aggregate's elements; a map's keys and values alternate
}

// IsNull reports whether r is any of the three nulls.
func (r Reply) IsNull() bool {
	return r.Kind == NullBulk || r.Kind == NullArray || r.Kind == Null
}

// Int returns r's text as a number, or 0 if it is not one.
func (r Reply) Int() int64 {
	n, _ := strconv.ParseInt(r.Text, 10, 64)
	return n
}

// Strings returns the text of each element.
func (r Reply) Strings() []string {
	texts := make([]string, len(r.Elems))
	for i, elem := range r.Elems {
		texts[i] = elem.Text
	}
	return texts
}

// Field returns the value under name in a map or in an array of pairs, or the zero Reply if there is none.
func (r Reply) Field(name string) Reply {
	for i := 0; i+1 < len(r.Elems); i += 2 {
		if r.Elems[i].Text == name {
			return r.Elems[i+1]
		}
	}
	return Reply{}
}

// String returns r in the notation of transcripts. Replies that differ in any way have different strings.
func (r Reply) String() string {
	if r.Kind == Error && isBareError("-"+r.Text) {
		return "-" + r.Text
	}
	var b strings.Builder
	r.format(&b)
	return b.String()
}

// isBareError reports whether s, as a whole reply, reads as an error without needing quotes.
func isBareError(s string) bool {
	return len(s) > 1 && s[0] == '-' && 'A' <= s[1] && s[1] <= 'Z' && s == strings.TrimSpace(s) &&
		!strings.ContainsFunc(s, func(c rune) bool { return c < ' ' || c > '~' })
}

func (r Reply) format(b *strings.Builder) {
	switch r.Kind {
	case Array, Map, Set, Push:
		b.WriteString(brackets[r.Kind].open)
		for i, elem := range r.Elems {
			if i > 0 {
				b.WriteByte(' ')
			}
			elem.format(b)
		}
		b.WriteString(brackets[r.Kind].close)
	case Bulk:
		b.WriteString(quote(r.Text))
	case Integer:
		b.WriteString(r.Text)
	case Error, Verbatim:
		b.WriteString(string(r.Kind) + quote(r.Text))
	case Simple, Double, BigNumber:
		b.WriteString(string(r.Kind) + word(r.Text))
	default:
		for name, constant := range constants {
			if constant.Kind == r.Kind && constant.Text == r.Text {
				b.WriteString(name)
			}
		}
	}
}

// FormatCommand returns a command as a transcript would write it.
func FormatCommand(args []string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = word(arg)
	}
	return strings.Join(words, " ")
}

// word returns s bare if that cannot be misread, and otherwise quoted.
func word(s string) string {
	quoted := quote(s)
	if s == "" || s == arrow || quoted != `"`+s+`"` || strings.ContainsAny(s, " ]}") || variableName.MatchString(s) {
		return quoted
	}
	return s
}

// quote returns s in quotes, and a long run of one byte as a repetition.
func quote(s string) string {
	const longRun = 64
	if len(s) >= longRun && strings.Count(s, s[:1]) == len(s) {
		return strconv.QuoteToASCII(s[:1]) + "*" + strconv.Itoa(len(s))
	}
	return strconv.QuoteToASCII(s)
}
