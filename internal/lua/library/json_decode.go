package library

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"example.org/broker/internal/lua"
)

// The tokens, by the names that cjson's errors have for them. A malformed one is named by its fault.
const (
	objectBegin = "T_OBJ_BEGIN"
	objectEnd   = "T_OBJ_END"
	arrayBegin  = "T_ARR_BEGIN"
	arrayEnd    = "T_ARR_END"
	colon       = "T_COLON"
	comma       = "T_COMMA"
	stringToken = "T_STRING"
	numberToken = "T_NUMBER"
	boolToken   = "T_BOOLEAN"
	nullToken   = "T_NULL"
	endToken    = "T_END"
)

var (
	jsonPunctuation = [256]string{'{': objectBegin, '}': objectEnd, '[': arrayBegin, ']': arrayEnd, ':': colon, ',': comma}
	jsonWords       = []struct {
		text, token string
		value       lua.Value
	}{{"true", boolToken, lua.True}, {"false", boolToken, lua.False}, {"null", nullToken, lua.Null}}
)

// jsonDecoder is not encoding/json's, because cjson takes more (hexadecimal numbers, NaN, any bytes in a
// string) and scripts see its errors.
type jsonDecoder struct {
	*json
	state *lua.State
	text  string
	at    int

	token   string
	tokenAt int
	scalar  lua.Value
}

func (j *json) decode(s *lua.State, args lua.Args) []lua.Value {
	checkOneArgument(s, args)
	text := args.Str(s, 0)
	if len(text) >= 2 && (text[0] == 0 || text[1] == 0) {
		s.Errorf("JSON parser does not support UTF-16 or UTF-32")
	}
	s.Work(len(text))
	d := jsonDecoder{json: j, state: s, text: lua.CString(text)}
	d.scan()
	v := d.value(1)
	d.expect(endToken, "the end")
	return s.Return(v)
}

func (d *jsonDecoder) fail(expected string) {
	d.state.Errorf("Expected %s but found %s at character %d", expected, d.token, d.tokenAt+1)
}

func (d *jsonDecoder) expect(token, description string) {
	if d.token != token {
		d.fail(description)
	}
	d.scan()
}

// value reads the value that begins with the current token.
func (d *jsonDecoder) value(depth int) lua.Value {
	switch d.token {
	case stringToken, numberToken, boolToken, nullToken:
		v := d.scalar
		d.scan()
		return v
	case objectBegin, arrayBegin:
	default:
		d.fail("value")
	}
	if depth > min(d.decodeDepth, maxNesting) {
		d.state.Errorf("Found too many nested data structures (%d) at character %d", depth, d.at)
	}
	t, isObject := d.state.NewTable(0, 0), d.token == objectBegin
	if d.scan(); isObject {
		d.object(t, depth)
	} else {
		d.array(t, depth)
	}
	return t.Value()
}

func (d *jsonDecoder) object(t *lua.Table, depth int) {
	for more := d.token != objectEnd; more; more = d.acceptComma() {
		key := d.scalar
		d.expect(stringToken, "object key string")
		d.expect(colon, "colon")
		t.Set(d.state, key, d.value(depth+1))
	}
	d.expect(objectEnd, "comma or object end")
}

func (d *jsonDecoder) array(t *lua.Table, depth int) {
	if d.markArrays == on {
		meta := d.state.NewTable(0, 1)
		meta.Set(d.state, metaIsArray, lua.True)
		meta.Freeze()
		t.SetMetatable(d.state, meta)
	}
	for i, more := 1, d.token != arrayEnd; more; i, more = i+1, d.acceptComma() {
		t.SetAt(d.state, i, d.value(depth+1))
	}
	d.expect(arrayEnd, "comma or array end")
}

func (d *jsonDecoder) acceptComma() bool {
	found := d.token == comma
	if found {
		d.scan()
	}
	return found
}

func (d *jsonDecoder) scan() {
	d.state.Step()
	for d.at < len(d.text) && (d.text[d.at] == ' ' || d.text[d.at] == '\n' || d.text[d.at] == '\t' || d.text[d.at] == '\r') {
		d.at++
	}
	d.tokenAt = d.at
	switch rest := d.text[d.at:]; {
	case rest == "":
		d.token = endToken
	case jsonPunctuation[rest[0]] != "":
		d.token = jsonPunctuation[rest[0]]
		d.at++
	case rest[0] == '"':
		if d.token = d.scanString(); d.token != stringToken {
			d.tokenAt = d.at
		}
	default:
		d.token = d.scanWord(rest)
	}
}

func (d *jsonDecoder) scanWord(rest string) string {
	for _, word := range jsonWords {
		if strings.HasPrefix(rest, word.text) {
			d.scalar, d.at = word.value, d.at+len(word.text)
			return word.token
		}
	}
	f, length := lua.ScanNumber(rest)
	looksValid := rest[0] == '-' || isDigit(rest[0])
	switch {
	case !looksValid && (d.decodeInvalid == off || length == 0 && rest[0] != '+' || rest[0] == '.'):
		return "invalid token"
	case length == 0 || d.decodeInvalid == off && !isStrictNumber(strings.TrimPrefix(rest[:length], "-")):
		return "invalid number"
	}
	d.scalar, d.at = lua.Number(f), d.at+length
	return numberToken
}

// isStrictNumber rules out infinity, NaN, hexadecimal numbers and leading zeros.
func isStrictNumber(unsigned string) bool {
	if len(unsigned) > 1 && unsigned[0] == '0' {
		return !isDigit(unsigned[1]) && unsigned[1]|0x20 != 'x'
	}
	return !isLetter(unsigned[0])
}

func (d *jsonDecoder) scanString() string {
	b := d.state.NewBuffer()
	for d.at++; ; {
		rest := d.text[d.at:]
		plain := 0
		for plain < len(rest) && rest[plain] != '"' && rest[plain] != '\\' {
			plain++
		}
		switch d.at += plain; {
		case plain == len(rest):
			return "unexpected end of string"
		case rest[plain] == '\\':
			b.Add(rest[:plain])
			if fault := d.scanEscape(&b); fault != "" {
				return fault
			}
			continue
		case b.Len() == 0:
			d.scalar = d.state.CopyString(rest[:plain])
		default:
			b.Add(rest[:plain])
			d.scalar = b.Value()
		}
		d.at++
		return stringToken
	}
}

func (d *jsonDecoder) scanEscape(b *lua.Buffer) (fault string) {
	const unicodeLength = len(`\u0000`)
	rest := d.text[d.at:]
	if !strings.HasPrefix(rest, `\u`) {
		if len(rest) < 2 || strings.IndexByte(jsonEscapeLetters, rest[1]) < 0 {
			return "invalid escape code"
		}
		b.AddBytes(jsonEscaped[strings.IndexByte(jsonEscapeLetters, rest[1])])
		d.at += 2
		return ""
	}
	r, length := codeUnit(rest), unicodeLength
	if utf16.IsSurrogate(r) {
		if r, length = utf16.DecodeRune(r, codeUnit(rest[length:])), 2*length; r == utf8.RuneError {
			r = -1
		}
	}
	if r < 0 {
		return "invalid unicode escape code"
	}
	b.Add(string(r))
	d.at += length
	return ""
}

// codeUnit reads the \u escape that text begins with, or returns -1.
func codeUnit(text string) rune {
	if digits, ok := strings.CutPrefix(text, `\u`); ok && len(digits) >= 4 {
		if n, err := strconv.ParseUint(digits[:4], 16, 16); err == nil {
			return rune(n)
		}
	}
	return -1
}
