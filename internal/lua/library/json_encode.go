package library

import (
	"fmt"
	"math"

	"example.org/broker/internal/lua"
)

var jsonEscapes = func() (escapes [256]string) {
	for c := range escapes {
		if c < ' ' || c == 0x7f {
			escapes[c] = fmt.Sprintf(`\u%04x`, c)
		}
	}
	for i, c := range []byte(jsonEscaped) {
		escapes[c] = `\` + jsonEscapeLetters[i:i+1]
	}
	return escapes
}()

// The bytes that have a short escape, and the letters of those.
const jsonEscaped, jsonEscapeLetters = "\"\\/\b\f\n\r\t", `"\/bfnrt`

type jsonEncoder struct {
	*json
	state *lua.State
	out   lua.Buffer
}

func (j *json) encode(s *lua.State, args lua.Args) []lua.Value {
	checkOneArgument(s, args)
	e := jsonEncoder{j, s, s.NewBuffer()}
	e.value(args[0], 1)
	return s.Return(e.out.Value())
}

func (e *jsonEncoder) refuse(v lua.Value, reason string) {
	e.state.Errorf("Cannot serialise %s: %s", v.Type(), reason)
}

func (e *jsonEncoder) value(v lua.Value, depth int) {
	e.state.Step()
	switch v.Type() {
	case lua.TypeString:
		e.string(v.Str())
	case lua.TypeNumber:
		e.number(v)
	case lua.TypeBoolean:
		e.out.Add(v.String())
	case lua.TypeNil, lua.TypeUserdata:
		e.out.Add("null")
	case lua.TypeTable:
		if depth > min(e.encodeDepth, maxNesting) {
			e.state.Errorf("Cannot serialise, excessive nesting (%d)", depth)
		}
		if length, ok := e.arrayLength(v); ok {
			e.array(v.Table(), length, depth)
		} else {
			e.object(v.Table(), depth)
		}
	default:
		e.refuse(v, "type not supported")
	}
}

func (e *jsonEncoder) string(text string) {
	e.out.Grow(len(text) + 2)
	e.out.AddBytes('"')
	plain := 0
	for i := range len(text) {
		if escape := jsonEscapes[text[i]]; escape != "" {
			e.out.Add(text[plain:i])
			e.out.Add(escape)
			plain = i + 1
		}
	}
	e.out.Add(text[plain:])
	e.out.AddBytes('"')
}

func (e *jsonEncoder) number(v lua.Value) {
	var scratch [32]byte
	switch f := v.Float(); {
	case e.encodeInvalid == on && math.IsNaN(f):
		e.out.Add("nan")
	case e.encodeInvalid == on || !math.IsNaN(f) && !math.IsInf(f, 0):
		e.out.AddBytes(lua.AppendFloat(scratch[:0], f, 'g', e.precision)...)
	case e.encodeInvalid == asNull:
		e.out.Add("null")
	default:
		e.refuse(v, "must not be NaN or Inf")
	}
}

// arrayLength reports whether a table is to be an array, and how long.
func (e *jsonEncoder) arrayLength(v lua.Value) (int, bool) {
	if e.state.Metafield(v, metaIsArray).Truthy() {
		return v.Table().Len(), true
	}
	count, largest, ok := listKeys(e.state, v.Table())
	if ok && e.sparseRatio > 0 && largest > count*e.sparseRatio && largest > e.sparseSafe {
		if e.convertSparse == off {
			e.refuse(v, "excessively sparse array")
		}
		return 0, false
	}
	return largest, ok && count > 0
}

// listKeys reports whether all keys of a table are positive integers, and if so their number and the largest.
func listKeys(s *lua.State, t *lua.Table) (count, largest int, ok bool) {
	s.Work(t.Slots())
	for key, _ := t.Next(s, lua.Nil); !key.IsNil(); key, _ = t.Next(s, key) {
		if !key.IsNumber() || key.Float() < 1 || key.Float() != float64(toInt32(key.Float())) {
			return 0, 0, false
		}
		count, largest = count+1, max(largest, int(key.Float()))
	}
	return count, largest, true
}

func (e *jsonEncoder) array(t *lua.Table, length, depth int) {
	e.out.AddBytes('[')
	for i := 1; i <= length; i++ {
		if i > 1 {
			e.out.AddBytes(',')
		}
		e.value(t.At(i), depth+1)
	}
	e.out.AddBytes(']')
}

func (e *jsonEncoder) object(t *lua.Table, depth int) {
	e.out.AddBytes('{')
	separator := ""
	for key, value := range t.All {
		switch e.out.Add(separator); {
		case key.IsString():
			e.string(key.Str())
		case key.IsNumber():
			e.out.AddBytes('"')
			e.number(key)
			e.out.AddBytes('"')
		default:
			e.refuse(key, "table key must be a number or string")
		}
		e.out.AddBytes(':')
		e.value(value, depth+1)
		separator = ","
	}
	e.out.AddBytes('}')
}
