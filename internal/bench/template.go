package bench

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/redcon"
)

// A template is a command whose words may have holes:
//
//	{k}  the name of a key                    key:17
//	{e}  the name of one of its elements      e00000005, which sorts as its number does
//	{i}  that element's number                5
//	{x}  its longitude, and {y} its latitude  on a grid with 100 m or so between places
//	{n}  a number that is new each time, and greater than any before
//	{v}  a new random value
//
// The words after "..." are repeated for each of several elements.
type template struct {
	head, repeated []word
}

// A word is one argument.
type word struct {
	pieces  []string // text, a hole's letter, text, and so on
	encoded []byte   // the whole word, if it has no hole
}

// A spot is what fills the holes.
type spot struct{ key, element, serial int }

const gridWidth = 1000

func newTemplate(words []string) (t template) {
	part := &t.head
	for _, text := range words {
		if text == "..." {
			part = &t.repeated
			continue
		}
		w := word{pieces: strings.Split(strings.ReplaceAll(text, "}", "{"), "{")}
		if len(w.pieces) == 1 {
			w.encoded = redcon.AppendBulkString(nil, text)
		}
		*part = append(*part, w)
	}
	return t
}

// namesKey reports whether the command is about one key, however often its end is repeated.
func (t *template) namesKey() bool {
	return slices.ContainsFunc(t.head, func(w word) bool { return len(w.pieces) > 1 && w.pieces[1] == "k" })
}

// append encodes the command for the first spot, with the repeated words once for each.
func (t *template) append(out []byte, values *payloads, spots ...spot) []byte {
	out = redcon.AppendArray(out, len(t.head)+len(spots)*len(t.repeated))
	for i := range t.head {
		out = t.head[i].append(out, values, spots[0])
	}
	for _, at := range spots {
		for i := range t.repeated {
			out = t.repeated[i].append(out, values, at)
		}
	}
	return out
}

func (w *word) append(out []byte, values *payloads, at spot) []byte {
	if w.encoded != nil {
		return append(out, w.encoded...)
	}
	if w.pieces[1] == "v" {
		out = append(strconv.AppendInt(append(out, '$'), int64(values.size), 10), crlf...)
		return append(values.append(out, uint64(at.serial)), crlf...)
	}
	text := append(make([]byte, 0, 64), w.pieces[0]...)
	for i := 1; i < len(w.pieces); i += 2 {
		text = append(at.append(text, w.pieces[i][0]), w.pieces[i+1]...)
	}
	return redcon.AppendBulk(out, text)
}

func (at spot) append(text []byte, hole byte) []byte {
	switch hole {
	case 'k':
		return strconv.AppendInt(append(text, "key:"...), int64(at.key), 10)
	case 'e':
		return appendPadded(text, "e", at.element, maxKeys)
	case 'i':
		return strconv.AppendInt(text, int64(at.element), 10)
	case 'x':
		return appendPadded(text, "13.", at.element%gridWidth, gridWidth)
	case 'y':
		return appendPadded(text, "52.", at.element/gridWidth%gridWidth, gridWidth)
	case 'n':
		return strconv.AppendInt(text, int64(at.serial), 10)
	}
	panic("bench: a template has the unknown hole {" + string(hole) + "}")
}

// appendPadded appends prefix, and n with as many digits as any number below limit, a power of ten.
func appendPadded(text []byte, prefix string, n, limit int) []byte {
	text = append(text, prefix...)
	return slices.Delete(strconv.AppendInt(text, int64(limit+n), 10), len(text), len(text)+1)
}
