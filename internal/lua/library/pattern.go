package library

import (
	"strings"

	"example.org/broker/internal/lua"
)

const (
	maxCaptures = 32
	// maxBacktracking bounds how many alternatives can be open, and so Go's stack.
	maxBacktracking = 20_000

	noMatch = -1

	// What a capture has for an end, if it has none.
	stillOpen    = -1
	positionOnly = -2
)

// matcher matches one of Lua's patterns by backtracking. It reads the pattern as it goes, so that as in
// Lua a malformed part is an error only once a match gets there.
type matcher struct {
	state    *lua.State
	subject  string
	captures [maxCaptures]struct{ start, end int32 }
	count    int
	depth    int
}

// matchAt returns where a match that starts at the given offset ends, or noMatch.
func (m *matcher) matchAt(at int, pattern string) int {
	m.count = 0
	return m.try(at, pattern)
}

func (m *matcher) try(at int, pattern string) int {
	if m.depth++; m.depth > maxBacktracking {
		m.state.Errorf("pattern too complex")
	}
	m.state.Work(len(pattern))
	m.state.Step()
	end := m.match(at, pattern)
	m.depth--
	return end
}

func (m *matcher) match(at int, pattern string) int {
	for pattern != "" && at != noMatch {
		var escaped byte
		if pattern[0] == '%' && len(pattern) > 1 {
			escaped = pattern[1]
		}
		switch {
		case strings.HasPrefix(pattern, "()"):
			return m.open(at, positionOnly, pattern[2:])
		case pattern[0] == '(':
			return m.open(at, stillOpen, pattern[1:])
		case pattern[0] == ')':
			return m.close(at, pattern[1:])
		case pattern == "$":
			return endIf(at == len(m.subject), at)
		case escaped == 'b':
			at, pattern = m.balanced(at, pattern[2:])
		case escaped == 'f':
			at, pattern = m.frontier(at, pattern[2:])
		case isDigit(escaped):
			at, pattern = m.repetition(at, int(escaped)-'1'), pattern[2:]
		default:
			class, rest := m.cutClass(pattern)
			if rest != "" && (rest[0] == '*' || rest[0] == '+' || rest[0] == '-' || rest[0] == '?') {
				return m.quantified(at, class, rest[0], rest[1:])
			}
			at, pattern = endIf(m.accepts(class, at), at+1), rest
		}
	}
	return at
}

func endIf(matches bool, end int) int {
	if matches {
		return end
	}
	return noMatch
}

// quantified matches a repeated class and the rest of the pattern.
func (m *matcher) quantified(at int, class string, quantifier byte, rest string) int {
	if quantifier == '-' {
		for ; ; at++ {
			if end := m.try(at, rest); end != noMatch || !m.accepts(class, at) {
				return end
			}
		}
	}
	shortest, longest := at, at
	for m.accepts(class, longest) && (quantifier != '?' || longest == at) {
		longest++
	}
	if m.state.Work(longest - at); quantifier == '+' {
		shortest++
	}
	for ; longest >= shortest; longest-- {
		if end := m.try(longest, rest); end != noMatch {
			return end
		}
	}
	return noMatch
}

func (m *matcher) open(at int, end int32, rest string) int {
	if m.count == maxCaptures {
		m.state.Errorf("too many captures")
	}
	m.captures[m.count].start, m.captures[m.count].end = int32(at), end
	m.count++
	matchEnd := m.try(at, rest)
	if matchEnd == noMatch {
		m.count--
	}
	return matchEnd
}

func (m *matcher) close(at int, rest string) int {
	i := m.count - 1
	for i >= 0 && m.captures[i].end != stillOpen {
		i--
	}
	if i < 0 {
		m.state.Errorf("invalid pattern capture")
	}
	m.captures[i].end = int32(at)
	end := m.try(at, rest)
	if end == noMatch {
		m.captures[i].end = stillOpen
	}
	return end
}

// repetition matches the text of an earlier capture.
func (m *matcher) repetition(at, index int) int {
	if index < 0 || index >= m.count || m.captures[index].end == stillOpen {
		m.state.Errorf("invalid capture index")
	}
	c := m.captures[index]
	if c.end == positionOnly {
		return noMatch
	}
	m.state.Work(int(c.end - c.start))
	return endIf(strings.HasPrefix(m.subject[at:], m.subject[c.start:c.end]), at+int(c.end-c.start))
}

func (m *matcher) balanced(at int, pattern string) (end int, rest string) {
	if len(pattern) < 2 {
		m.state.Errorf("unbalanced pattern")
	}
	if !strings.HasPrefix(m.subject[at:], pattern[:1]) {
		return noMatch, ""
	}
	for open := 1; at+1 < len(m.subject); {
		m.state.Step()
		switch at++; m.subject[at] {
		case pattern[1]:
			if open--; open == 0 {
				return at + 1, pattern[2:]
			}
		case pattern[0]:
			open++
		}
	}
	return noMatch, ""
}

func (m *matcher) frontier(at int, pattern string) (end int, rest string) {
	if !strings.HasPrefix(pattern, "[") {
		m.state.Errorf("missing '[' after '%%f' in pattern")
	}
	set, rest := m.cutClass(pattern)
	var before, after byte
	if at > 0 {
		before = m.subject[at-1]
	}
	if at < len(m.subject) {
		after = m.subject[at]
	}
	return endIf(!inSet(set, before) && inSet(set, after), at), rest
}

// cutClass splits off what stands for one byte: itself, a dot, an escape or a set in brackets.
func (m *matcher) cutClass(pattern string) (class, rest string) {
	end := 1
	switch pattern[0] {
	case '%':
		if end++; len(pattern) < end {
			m.state.Errorf("malformed pattern (ends with '%%')")
		}
	case '[':
		if strings.HasPrefix(pattern, "[^") {
			end++
		}
		for first := end; end >= len(pattern) || end == first || pattern[end] != ']'; end++ {
			if end >= len(pattern) {
				m.state.Errorf("malformed pattern (missing ']')")
			}
			if pattern[end] == '%' {
				end++
			}
		}
		end++
		m.state.Work(end)
	}
	return pattern[:end], pattern[end:]
}

// accepts reports whether the subject has a byte of a class at an offset.
func (m *matcher) accepts(class string, at int) bool {
	if at >= len(m.subject) {
		return false
	}
	switch c := m.subject[at]; class[0] {
	case '.':
		return true
	case '%':
		return inClass(class[1], c)
	case '[':
		m.state.Work(len(class))
		m.state.Step()
		return inSet(class, c)
	default:
		return class[0] == c
	}
}

func inSet(bracketed string, c byte) bool {
	set, negated := strings.CutPrefix(bracketed[1:], "^")
	for i, last := 0, len(set)-1; i < last; i++ {
		var found bool
		switch {
		case set[i] == '%':
			i++
			found = inClass(set[i], c)
		case set[i+1] == '-' && i+2 < last:
			found = set[i] <= c && c <= set[i+2]
			i += 2
		default:
			found = set[i] == c
		}
		if found {
			return !negated
		}
	}
	return negated
}

// inClass reports whether c matches a percent sign and the given byte.
func inClass(class, c byte) bool {
	var found bool
	switch class | 0x20 {
	case 'a':
		found = isLetter(c)
	case 'c':
		found = c < ' ' || c == 0x7f
	case 'd':
		found = isDigit(c)
	case 'l':
		found = c-'a' < 26
	case 'p':
		found = ' ' < c && c < 0x7f && !isLetter(c) && !isDigit(c)
	case 's':
		found = c == ' ' || '\t' <= c && c <= '\r'
	case 'u':
		found = c-'A' < 26
	case 'w':
		found = isLetter(c) || isDigit(c)
	case 'x':
		found = isDigit(c) || c|0x20-'a' < 6
	case 'z':
		found = c == 0
	default:
		return class == c
	}
	return found == (class >= 'a')
}

func isDigit(c byte) bool { return c-'0' < 10 }

func isLetter(c byte) bool { return c|0x20-'a' < 26 }

// capture returns a capture of the match from start to end. With none, the first is the whole match.
func (m *matcher) capture(index, start, end int) lua.Value {
	if index < m.count {
		start, end = int(m.captures[index].start), int(m.captures[index].end)
	} else if index > 0 {
		m.state.Errorf("invalid capture index")
	}
	switch end {
	case stillOpen:
		m.state.Errorf("unfinished capture")
	case positionOnly:
		return lua.Int(start + 1)
	}
	return m.state.CopyString(m.subject[start:end])
}

// results returns the captures, at least so many, after some room for the caller to fill.
func (m *matcher) results(room, least, start, end int) []lua.Value {
	results := m.state.Results(room + max(m.count, least))
	for i := range results[room:] {
		results[room+i] = m.capture(i, start, end)
	}
	return results
}
