package brokertest

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// arrow separates a command from its reply.
const arrow = "=>"

var (
	variableName = regexp.MustCompile(`^\$[a-zA-Z]\w*`)
	repetition   = regexp.MustCompile(`^\*(\d{1,9})`)
)

// scanner reads the tokens of one line. After the first error it behaves as if the line had ended.
type scanner struct {
	rest string
	err  error
}

func (s *scanner) fail(format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf(format, args...)
	}
	s.rest = ""
}

// more skips spaces and reports whether anything is left.
func (s *scanner) more() bool {
	s.rest = strings.TrimLeft(s.rest, " \t")
	return s.rest != ""
}

// skip consumes prefix if it comes next.
func (s *scanner) skip(prefix string) bool {
	var found bool
	s.rest, found = strings.CutPrefix(s.rest, prefix)
	return found
}

// find consumes a match of re, which is anchored at the start, and returns its groups or nil.
func (s *scanner) find(re *regexp.Regexp) []string {
	groups := re.FindStringSubmatch(s.rest)
	if groups != nil {
		s.rest = s.rest[len(groups[0]):]
	}
	return groups
}

// text consumes a quoted string with its repetition, or else a word that ends at any of the delimiters.
func (s *scanner) text(delimiters string) string {
	if !strings.HasPrefix(s.rest, `"`) {
		end := strings.IndexAny(s.rest, delimiters)
		if end < 0 {
			end = len(s.rest)
		}
		text := s.rest[:end]
		s.rest = s.rest[end:]
		return text
	}
	quoted, err := strconv.QuotedPrefix(s.rest)
	if err != nil {
		s.fail("malformed string: %s", s.rest)
		return ""
	}
	s.skip(quoted)
	text, _ := strconv.Unquote(quoted)
	if groups := s.find(repetition); groups != nil {
		count, _ := strconv.Atoi(groups[1])
		return strings.Repeat(text, count)
	}
	return text
}
