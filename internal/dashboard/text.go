package dashboard

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.org/broker/internal/inproc"
)

// Escape writes any bytes as text that shows them all, and that unescape turns back. A backslash is
// doubled. What is not UTF-8, is invisible or would reorder its neighbours becomes \xNN, and so does a
// space at either end. The page knows names only in this form, so what it shows can also be typed.
func Escape(name string) string {
	var text strings.Builder
	for i := 0; i < len(name); {
		r, size := utf8.DecodeRuneInString(name[i:])
		switch {
		case r == '\\':
			text.WriteString(`\\`)
		case r == utf8.RuneError || !unicode.IsPrint(r) || r == ' ' && (i == 0 || i == len(name)-1):
			for _, b := range []byte(name[i : i+size]) {
				fmt.Fprintf(&text, `\x%02x`, b)
			}
		default:
			text.WriteRune(r)
		}
		i += size
	}
	return text.String()
}

// unescape takes any other backslash as itself, so that a pattern's \* can be typed as it is.
func unescape(text string) string {
	var name strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		if name.WriteString(before); !found {
			return name.String()
		}
		b, used := byte('\\'), 0
		if strings.HasPrefix(after, `\`) {
			used = 1
		} else if len(after) >= 3 && after[0] == 'x' {
			if n, err := strconv.ParseUint(after[1:3], 16, 8); err == nil {
				b, used = byte(n), 3
			}
		}
		name.WriteByte(b)
		text = after[used:]
	}
}

// name is bytes that JSON carries escaped.
type name string

func (n name) MarshalText() ([]byte, error) { return []byte(Escape(string(n))), nil }

func (n *name) UnmarshalText(text []byte) error {
	*n = name(unescape(string(text)))
	return nil
}

// plain makes a reply fit for JSON, with its strings as names.
func plain(r inproc.Reply) any {
	switch r.Kind {
	case inproc.Null:
		return nil
	case inproc.Integer:
		return r.Int()
	case inproc.Array:
		items := make([]any, len(r.Elems))
		for i, elem := range r.Elems {
			items[i] = plain(elem)
		}
		return items
	case inproc.Map:
		fields := map[string]any{}
		for i := 0; i < len(r.Elems); i += 2 {
			fields[Escape(r.Elems[i].Text)] = plain(r.Elems[i+1])
		}
		return fields
	}
	return name(r.Text)
}
