package library

import "example.org/broker/internal/lua"

var stringFunctions = Functions{
	"len": func(s *lua.State, args lua.Args) []lua.Value { return s.Return(lua.Int(len(args.Str(s, 0)))) },
	"sub": sub, "rep": repeat, "reverse": reverse, "byte": byteValues, "char": char, "dump": dump,
	"lower": changeCase('A'), "upper": changeCase('a'), "format": format,
	"find": find, "match": match, "gmatch": gmatch, "gfind": gmatch, "gsub": gsub,
}

// position resolves a position in a string, which counts from the end if it is negative.
func position(n int, text string) int {
	if n < 0 {
		return max(n+len(text)+1, 0)
	}
	return n
}

// between returns the bytes from one resolved position to another.
func between(text string, first, last int) string {
	if first, last = max(first, 1), min(last, len(text)); first > last {
		return ""
	}
	return text[first-1 : last]
}

func sub(s *lua.State, args lua.Args) []lua.Value {
	text := args.Str(s, 0)
	return s.Return(s.CopyString(between(text, position(args.Int(s, 1), text), position(args.IntOr(s, 2, -1), text))))
}

func repeat(s *lua.State, args lua.Args) []lua.Value {
	text, count := args.Str(s, 0), args.Int32(s, 1)
	b, size := s.NewBuffer(), len(text)*max(count, 0)
	if b.Grow(size); size > 0 {
		b.Add(text)
	}
	for b.Len() < size {
		b.Add(b.Value().Str()[:min(b.Len(), size-b.Len())])
	}
	return s.Return(b.Value())
}

func reverse(s *lua.State, args lua.Args) []lua.Value {
	text, b := args.Str(s, 0), s.NewBuffer()
	b.Grow(len(text))
	for i := len(text) - 1; i >= 0; i-- {
		b.AddBytes(text[i])
	}
	return s.Return(b.Value())
}

// changeCase returns a function that flips the case of the 26 letters from first on.
func changeCase(first byte) lua.Native {
	return func(s *lua.State, args lua.Args) []lua.Value {
		text, b := args.Str(s, 0), s.NewBuffer()
		b.Grow(len(text))
		for _, c := range []byte(text) {
			if c-first < 26 {
				c ^= 'a' - 'A'
			}
			b.AddBytes(c)
		}
		return s.Return(b.Value())
	}
}

func byteValues(s *lua.State, args lua.Args) []lua.Value {
	text := args.Str(s, 0)
	first := position(args.IntOr(s, 1, 1), text)
	text = between(text, first, position(args.IntOr(s, 2, first), text))
	if len(text)+len(args) > lua.MaxResults {
		s.Errorf("stack overflow (string slice too long)")
	}
	results := s.Results(len(text))
	for i := range results {
		results[i] = lua.Int(int(text[i]))
	}
	return results
}

func char(s *lua.State, args lua.Args) []lua.Value {
	b := s.NewBuffer()
	for i := range args {
		code := args.Int32(s, i)
		if code != int(byte(code)) {
			s.ArgError(i, "invalid value")
		}
		b.AddBytes(byte(code))
	}
	return s.Return(b.Value())
}

// dump gives just the signature of a binary chunk, since none can be loaded.
func dump(s *lua.State, args lua.Args) []lua.Value {
	if args.Typed(s, 0, lua.TypeFunction).Function().IsNative() {
		s.Errorf("unable to dump given function")
	}
	return s.Return(lua.String("\x1bLuaQ"))
}
