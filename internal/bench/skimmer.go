package bench

import (
	"bytes"
	"errors"
	"fmt"
)

var errNoWork = errors.New("the command did no work")

// A tolerance is how little a part of a reply may hold.
type tolerance int

const (
	zeros tolerance = iota + 1 // it may be zero, negative or empty
	nulls                      // or even null
)

// A skimmer finds the ends of replies of any shape and size, in RESP2 or RESP3, and keeps none of them.
// It refuses one with a part that is an error, or that suggests that the command found nothing to do.
type skimmer struct {
	tolerance tolerance
	parts     int // still to come in the reply that has begun
	skip      int // bytes still to come in the string that has begun
}

// skim consumes all of in that it can, and returns the number of replies that ended.
func (s *skimmer) skim(in *scanner) (replies int, err error) {
	rest := in.unread()
	for {
		if s.skip > 0 {
			n := min(s.skip, len(rest))
			if rest, s.skip = rest[n:], s.skip-n; s.skip > 0 {
				break
			}
		} else {
			end := bytes.IndexByte(rest, '\n')
			if end < 0 {
				break
			}
			if err := s.begin(rest[:end+1]); err != nil {
				return replies, err
			}
			rest = rest[end+1:]
		}
		if s.parts == 0 && s.skip == 0 {
			replies++
		}
	}
	*in = scanner{input: rest}
	return replies, nil
}

// begin takes the line that starts a part.
func (s *skimmer) begin(line []byte) error {
	if len(line) < len("_"+crlf) {
		return unexpected(line)
	}
	s.parts = max(s.parts-1, 0)
	kind, text := line[0], line[1:len(line)-len(crlf)]
	var needs tolerance
	if len(text) == 0 || text[0] == '-' || text[0] == '0' {
		needs = zeros
	}
	switch n, isCount := decimal(text); {
	case kind == ':':
	case kind == '+' || kind == ',' || kind == '#':
		return nil
	case isCount && (kind == '$' || kind == '='):
		s.skip = n + len(crlf)
	case isCount && (kind == '*' || kind == '~' || kind == '>'):
		s.parts += n
	case isCount && kind == '%':
		s.parts += 2 * n
	case kind == '_' || kind != '-' && string(text) == "-1":
		needs = nulls
	default:
		return unexpected(line)
	}
	if needs > s.tolerance {
		return fmt.Errorf("%w: its reply has %q", errNoWork, line)
	}
	return nil
}

func decimal(digits []byte) (n int, ok bool) {
	for _, c := range digits {
		if c < '0' || c > '9' {
			return 0, false
		}
		n = n*10 + int(c-'0')
	}
	return n, 0 < len(digits) && len(digits) < 18
}
