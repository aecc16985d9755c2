package lua

import (
	"fmt"
	"strings"
)

// maxTokens bounds the time and memory that compiling takes.
const maxTokens = 2 << 20

// A token's kind is its own text, unless it is one of these.
const (
	tokenName   = "<name>"
	tokenNumber = "<number>"
	tokenString = "<string>"
	tokenEnd    = "<eof>"
)

var keywords = map[string]bool{
	"and": true, "break": true, "do": true, "else": true, "elseif": true, "end": true, "false": true,
	"for": true, "function": true, "if": true, "in": true, "local": true, "nil": true, "not": true,
	"or": true, "repeat": true, "return": true, "then": true, "true": true, "until": true, "while": true,
}

type token struct {
	kind  string
	text  string // as errors quote it
	value Value  // of a number or a string
	line  int    // on which it ends
}

// SyntaxError says why a chunk does not compile.
type SyntaxError string

func (e SyntaxError) Error() string { return string(e) }

func failToCompile(chunkName string, line int, problem string) {
	panic(SyntaxError(fmt.Sprintf("%s:%d: %s", shortName(chunkName, 80), line, problem)))
}

type lexer struct {
	chunkName string
	source    string
	at        int
	line      int
	tokens    int
}

func (l *lexer) failNear(text, problem string) {
	const longest = 64 << 10
	if text = CString(text[:min(len(text), longest)]); text != "" {
		problem += " near '" + text + "'"
	}
	failToCompile(l.chunkName, l.line, problem)
}

func (l *lexer) scan() token {
	if l.tokens++; l.tokens > maxTokens {
		l.failNear("", "chunk is too long")
	}
	l.skipBlanks()
	t := l.scanToken()
	t.line = l.line
	return t
}

func (l *lexer) rest() string { return l.source[l.at:] }

func (l *lexer) take(n int) string {
	l.at += n
	return l.source[l.at-n : l.at]
}

func (l *lexer) skipBlanks() {
	for l.at < len(l.source) {
		switch {
		case l.skipLineEnd():
		case strings.IndexByte(Spaces, l.source[l.at]) >= 0:
			l.at++
		case strings.HasPrefix(l.rest(), "--"):
			l.at += 2
			if opening, ok := longBracket(l.rest(), '['); ok {
				l.scanLong(opening, "comment")
			} else {
				l.at = skipWhile(l.source, l.at, func(c byte) bool { return !isLineEnd(c) })
			}
		default:
			return
		}
	}
}

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

// skipLineEnd passes \n, \r or a pair of both.
func (l *lexer) skipLineEnd() bool {
	rest := l.rest()
	if rest == "" || !isLineEnd(rest[0]) {
		return false
	}
	if l.at++; len(rest) > 1 && isLineEnd(rest[1]) && rest[1] != rest[0] {
		l.at++
	}
	l.line++
	return true
}

func (l *lexer) scanToken() token {
	rest := l.rest()
	if rest == "" {
		return token{kind: tokenEnd, text: tokenEnd}
	}
	switch c := rest[0]; {
	case isDigit(c) || c == '.' && len(rest) > 1 && isDigit(rest[1]):
		return l.scanNumber()
	case isNameByte(c):
		word := l.take(skipWhile(rest, 0, isNameByte))
		if keywords[word] {
			return token{kind: word, text: word}
		}
		return token{kind: tokenName, text: word}
	case c == '"' || c == '\'':
		return l.scanString(c)
	case c == '[':
		if opening, ok := longBracket(rest, '['); ok {
			return stringToken(l.scanLong(opening, "string"), len(opening))
		} else if len(opening) > 1 {
			l.failNear(opening, "invalid long string delimiter")
		}
	case c == 0:
		return token{kind: l.take(1)}
	case c < ' ' || c == 0x7f:
		return token{kind: l.take(1), text: fmt.Sprintf("char(%d)", c)}
	}
	for _, symbol := range [...]string{"...", "..", "==", "~=", "<=", ">="} {
		if strings.HasPrefix(rest, symbol) {
			return token{kind: l.take(len(symbol)), text: symbol}
		}
	}
	return token{kind: l.take(1), text: rest[:1]}
}

func (l *lexer) scanNumber() token {
	rest := l.rest()
	end := skipWhile(rest, 0, func(c byte) bool { return isDigit(c) || c == '.' })
	if end+1 < len(rest) && rest[end]|0x20 == 'e' && (rest[end+1] == '+' || rest[end+1] == '-') {
		end += 2
	}
	text := l.take(skipWhile(rest, end, isNameByte))
	f, ok := ParseNumber(text)
	if !ok {
		l.failNear(text, "malformed number")
	}
	return token{kind: tokenNumber, text: text, value: Number(f)}
}

// stringToken makes a token of a decoded string that still has its delimiters.
func stringToken(text []byte, delimiter int) token {
	if len(text) > MaxString {
		panic(SyntaxError("lexical element too long"))
	}
	s := string(text)
	return token{kind: tokenString, text: s, value: String(s[delimiter : len(s)-delimiter])}
}

func (l *lexer) scanString(quote byte) token {
	text := []byte(l.take(1))
	for {
		if l.rest() == "" {
			l.failNear(tokenEnd, "unfinished string")
		}
		switch c := l.take(1)[0]; {
		case c == quote:
			return stringToken(append(text, c), 1)
		case isLineEnd(c):
			l.failNear(string(text), "unfinished string")
		case c != '\\':
			text = append(text, c)
		case l.rest() != "":
			text = append(text, l.scanEscape(text))
		}
	}
}

func (l *lexer) scanEscape(soFar []byte) byte {
	if l.skipLineEnd() {
		return '\n'
	}
	rest := l.rest()
	if digits := skipWhile(rest[:min(len(rest), 3)], 0, isDigit); digits > 0 {
		code, _ := parseDigits(l.take(digits))
		if code > 255 {
			l.failNear(string(soFar), "escape sequence too large")
		}
		return byte(code)
	}
	c := l.take(1)[0]
	if i := strings.IndexByte("abfnrtv", c); i >= 0 {
		return "\a\b\f\n\r\t\v"[i]
	}
	return c
}

// longBracket returns the bracket and the equals signs that s begins with, and whether a second bracket completes them.
func longBracket(s string, bracket byte) (string, bool) {
	if s == "" || s[0] != bracket {
		return "", false
	}
	end := skipWhile(s, 1, func(c byte) bool { return c == '=' })
	if end < len(s) && s[end] == bracket {
		return s[:end+1], true
	}
	return s[:end], false
}

// scanLong reads a long string or comment, and returns it with its brackets.
func (l *lexer) scanLong(opening, what string) []byte {
	text := []byte(l.take(len(opening)))
	l.skipLineEnd()
	for {
		if closing, ok := longBracket(l.rest(), ']'); ok && len(closing) == len(opening) {
			return append(text, l.take(len(closing))...)
		}
		switch {
		case l.rest() == "":
			l.failNear(tokenEnd, "unfinished long "+what)
		case l.skipLineEnd():
			text = append(text, '\n')
		default:
			text = append(text, l.take(1)...)
		}
	}
}
