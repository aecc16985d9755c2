package library

import (
	"fmt"
	"math"
	"slices"

	"example.org/broker/internal/lua"
)

// maxNesting bounds the depth of what is encoded or decoded, whatever a script configures.
const maxNesting = 4000

var metaIsArray = lua.Key("__is_cjson_array")

// json is an instance of cjson. As in Redis, its settings outlast the script that changes them.
type json struct {
	convertSparse, sparseRatio, sparseSafe int
	encodeDepth, decodeDepth               int
	precision                              int
	encodeInvalid, decodeInvalid           int
	markArrays, keepBuffer                 int
}

// The values of a switch.
const (
	off = iota
	on
	asNull
)

// setting is one argument of a function that configures cjson: a number in a range, or one of some words.
type setting struct {
	value     *int
	low, high int
	words     []string
}

func newJSON(s *lua.State) *lua.Table {
	j := &json{sparseRatio: 2, sparseSafe: 10, encodeDepth: 1000, decodeDepth: 1000, precision: 14, decodeInvalid: on, keepBuffer: on}
	toggle := func(value *int) setting { return setting{value: value, words: []string{"off", "on"}} }
	number := func(value *int, low int) setting { return setting{value: value, low: low, high: math.MaxInt32} }
	t := Functions{
		"encode": j.encode, "decode": j.decode,
		"encode_sparse_array":        configure(toggle(&j.convertSparse), number(&j.sparseRatio, 0), number(&j.sparseSafe, 0)),
		"encode_max_depth":           configure(number(&j.encodeDepth, 1)),
		"decode_max_depth":           configure(number(&j.decodeDepth, 1)),
		"encode_number_precision":    configure(setting{value: &j.precision, low: 1, high: 14}),
		"encode_keep_buffer":         configure(toggle(&j.keepBuffer)),
		"encode_invalid_numbers":     configure(setting{value: &j.encodeInvalid, words: []string{"off", "on", "null"}}),
		"decode_invalid_numbers":     configure(toggle(&j.decodeInvalid)),
		"decode_array_with_array_mt": configure(toggle(&j.markArrays)),
		"new":                        func(s *lua.State, _ lua.Args) []lua.Value { return s.Return(newJSON(s).Value()) },
	}.Module(s)
	Put(s, t, "null", lua.Null)
	Put(s, t, "_NAME", lua.String("cjson"))
	Put(s, t, "_VERSION", lua.String("2.1.0"))
	return t
}

// configure returns a function that changes the settings for which it has arguments, and returns them all.
func configure(settings ...setting) lua.Native {
	return func(s *lua.State, args lua.Args) []lua.Value {
		if len(args) > len(settings) {
			s.ArgError(len(settings), "found too many arguments")
		}
		results := s.Results(len(settings))
		for i, setting := range settings {
			if !args.Get(i).IsNil() {
				*setting.value = setting.parse(s, args, i)
			}
			results[i] = setting.current()
		}
		return results
	}
}

func (c setting) parse(s *lua.State, args lua.Args, i int) int {
	switch {
	case c.words == nil:
		n := args.Int32(s, i)
		if n < c.low || n > c.high {
			s.ArgError(0, fmt.Sprintf("expected integer between %d and %d", c.low, c.high))
		}
		return n
	case args[i] == lua.True:
		return on
	case args[i] == lua.False:
		return off
	}
	word := lua.CString(args.Str(s, i))
	if !slices.Contains(c.words, word) {
		s.ArgError(i, "invalid option '"+word+"'")
	}
	return slices.Index(c.words, word)
}

func (c setting) current() lua.Value {
	switch {
	case c.words == nil:
		return lua.Int(*c.value)
	case *c.value > on:
		return lua.String(c.words[*c.value])
	}
	return lua.Bool(*c.value == on)
}

func checkOneArgument(s *lua.State, args lua.Args) {
	if len(args) != 1 {
		s.ArgError(0, "expected 1 argument")
	}
}
