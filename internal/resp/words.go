package resp

import (
	"encoding/hex"
	"strings"
)

// SplitWords appends the words of an inline command to words. Double quotes allow the escapes \xHH,
// \n, \r, \t, \b and \a; single quotes only \'. It reports false if a quote is not closed at the end
// of a word.
func SplitWords(line []byte, words [][]byte) ([][]byte, bool) {
	for {
		for len(line) > 0 && isSpace(line[0]) {
			line = line[1:]
		}
		if len(line) == 0 {
			return words, true
		}
		end := 0
		for end < len(line) && !isSpace(line[end]) && line[end] != '"' && line[end] != '\'' {
			end++
		}
		word := line[:end:end]
		line = line[end:]
		if len(line) > 0 && !isSpace(line[0]) {
			var closed bool
			if word, line, closed = unquote(word, line); !closed {
				return words, false
			}
		}
		words = append(words, word)
	}
}

// unquote appends to word the quoted text at the start of line, and returns what follows it.
func unquote(word, line []byte) (_, rest []byte, closed bool) {
	quote := line[0]
	for i := 1; i < len(line); i++ {
		c := line[i]
		switch {
		case c == quote:
			rest = line[i+1:]
			return word, rest, len(rest) == 0 || isSpace(rest[0])
		case c == '\\' && i+1 < len(line) && (quote == '"' || line[i+1] == quote):
			var used int
			c, used = unescape(line[i+1:])
			i += used
		}
		word = append(word, c)
	}
	return nil, nil, false
}

// unescape decodes what follows a backslash.
func unescape(text []byte) (c byte, used int) {
	if len(text) >= 3 && text[0] == 'x' {
		var decoded [1]byte
		if _, err := hex.Decode(decoded[:], text[1:3]); err == nil {
			return decoded[0], 3
		}
	}
	if i := strings.IndexByte("nrtba", text[0]); i >= 0 {
		return "\n\r\t\b\a"[i], 1
	}
	return text[0], 1
}

func isSpace(c byte) bool { return c == ' ' || c >= '\t' && c <= '\r' }
