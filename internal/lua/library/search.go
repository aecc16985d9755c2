package library

import (
	"strings"

	"example.org/broker/internal/lua"
)

// searchArgs returns the arguments of find and match: the subject, the pattern and an offset to start at.
func searchArgs(s *lua.State, args lua.Args) (subject, pattern string, from int) {
	subject, pattern = args.Str(s, 0), args.Str(s, 1)
	return subject, pattern, min(max(position(args.IntOr(s, 2, 1), subject)-1, 0), len(subject))
}

// cutAnchor prepares a pattern, which for Lua 5.1 ends at a zero byte.
func cutAnchor(pattern string) (rest string, anchored bool) {
	return strings.CutPrefix(lua.CString(pattern), "^")
}

// search returns the first match at or after an offset. Its end is noMatch if there is none.
func (m *matcher) search(from int, pattern string, anchored bool) (start, end int) {
	for start = from; start <= len(m.subject); start++ {
		if end = m.matchAt(start, pattern); end != noMatch || anchored {
			return start, end
		}
	}
	return start, noMatch
}

func find(s *lua.State, args lua.Args) []lua.Value {
	subject, pattern, from := searchArgs(s, args)
	if args.Get(3).Truthy() || !strings.ContainsAny(lua.CString(pattern), "^$*+?.([%-") {
		s.Work(len(subject) - from)
		if i := strings.Index(subject[from:], pattern); i >= 0 {
			return s.Return(lua.Int(from+i+1), lua.Int(from+i+len(pattern)))
		}
		return s.Return(lua.Nil)
	}
	m := matcher{state: s, subject: subject}
	pattern, anchored := cutAnchor(pattern)
	start, end := m.search(from, pattern, anchored)
	if end == noMatch {
		return s.Return(lua.Nil)
	}
	results := m.results(2, 0, start, end)
	results[0], results[1] = lua.Int(start+1), lua.Int(end)
	return results
}

func match(s *lua.State, args lua.Args) []lua.Value {
	subject, pattern, from := searchArgs(s, args)
	m := matcher{state: s, subject: subject}
	pattern, anchored := cutAnchor(pattern)
	if start, end := m.search(from, pattern, anchored); end != noMatch {
		return m.results(0, 1, start, end)
	}
	return s.Return(lua.Nil)
}

func gmatch(s *lua.State, args lua.Args) []lua.Value {
	const closureSize = 160
	subject, pattern, from := args.Str(s, 0), lua.CString(args.Str(s, 1)), 0
	s.Charge(closureSize)
	return s.Return(lua.NewNative(func(s *lua.State, _ lua.Args) []lua.Value {
		m := matcher{state: s, subject: subject}
		start, end := m.search(from, pattern, false)
		if end == noMatch {
			return nil
		}
		from = max(end, start+1)
		return m.results(0, 1, start, end)
	}, lua.String(subject), args[1]))
}

func gsub(s *lua.State, args lua.Args) []lua.Value {
	m := matcher{state: s, subject: args.Str(s, 0)}
	pattern, anchored := cutAnchor(args.Str(s, 1))
	limit := args.Int32Or(s, 3, len(m.subject)+1)
	replacement, isText := s.ToString(args.Get(2))
	if !isText && replacement.Table() == nil && replacement.Function() == nil {
		s.ArgError(2, "string/function/table expected")
	}
	if anchored {
		limit = min(limit, 1)
	}

	b, copied, count := s.NewBuffer(), 0, 0
	for from := 0; count < limit; count++ {
		start, end := m.search(from, pattern, anchored)
		if end == noMatch {
			break
		}
		if b.Add(m.subject[copied:start]); isText {
			m.expand(&b, replacement.Str(), start, end)
		} else {
			m.substitute(&b, replacement, start, end)
		}
		copied, from = end, max(end, start+1)
	}
	b.Add(m.subject[copied:])
	return s.Return(b.Value(), lua.Int(count))
}

// expand writes a replacement in which %0 stands for the match, and %1 to %9 for its captures.
func (m *matcher) expand(b *lua.Buffer, template string, start, end int) {
	for {
		m.state.Step()
		literal, rest, found := strings.Cut(template, "%")
		switch b.Add(literal); {
		case !found:
			return
		case rest == "":
			b.AddBytes(0) // Lua reads the byte that ends its strings
			return
		case rest[0] == '0':
			b.Add(m.subject[start:end])
		case isDigit(rest[0]):
			b.AddValue(m.capture(int(rest[0]-'1'), start, end))
		default:
			b.AddBytes(rest[0])
		}
		template = rest[1:]
	}
}

// substitute writes what a table or a function has for a match.
func (m *matcher) substitute(b *lua.Buffer, replacement lua.Value, start, end int) {
	var v lua.Value
	if replacement.Table() != nil {
		v = m.state.Index(replacement, m.capture(0, start, end))
	} else {
		v = m.state.Call(replacement, m.results(0, 1, start, end)...)
	}
	if !v.Truthy() {
		b.Add(m.subject[start:end])
	} else if !b.AddValue(v) {
		m.state.Errorf("invalid replacement value (a %s)", v.Type())
	}
}
