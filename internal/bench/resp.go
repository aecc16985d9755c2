package bench

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/tidwall/redcon"
)

const crlf = "\r\n"

// array encodes the start of an array of n elements. Commands and most replies
// are arrays of strings, so this spells both what to send and what to expect.
func array(n int, first ...string) string {
	out := redcon.AppendArray(nil, n)
	for _, s := range first {
		out = redcon.AppendBulkString(out, s)
	}
	return string(out)
}

func command(args ...string) string { return array(len(args), args...) }

// bulkHeader encodes what precedes a string of the given size.
func bulkHeader(size int) string { return "$" + strconv.Itoa(size) + crlf }

// upToPayload encodes an array that ends in a payload, as far as the payload.
func upToPayload(size int, first ...string) string {
	return array(len(first)+1, first...) + bulkHeader(size)
}

// A scanner matches RESP2 replies against the shape that they must have, which
// costs a fraction of parsing them. The caller names the parts of a reply in
// turn and then calls commit; until that returns true, the results mean nothing.
// Returned slices point into the input.
type scanner struct {
	input   []byte
	start   int // of the reply being matched
	at      int
	stopped bool  // the input ran out or did not match
	err     error // set if it did not match
}

// commit consumes the parts matched so far, and reports whether all were there.
func (s *scanner) commit() bool {
	if !s.stopped {
		s.start = s.at
	}
	return !s.stopped
}

// unread returns the input that no commit has consumed.
func (s *scanner) unread() []byte { return s.input[s.start:] }

// literal matches exactly text.
func (s *scanner) literal(text string) {
	rest := s.input[s.at:]
	n := min(len(rest), len(text))
	switch {
	case string(rest[:n]) != text[:n]:
		s.reject()
	case n < len(text):
		s.stop()
	default:
		s.at += n
	}
}

// number matches a line such as ":12" or "*3", which starts with kind.
func (s *scanner) number(kind byte) int {
	n := 0
	for i, c := range s.input[s.at:] {
		switch {
		case i == 0 && c == kind:
		case i > 0 && i < 18 && '0' <= c && c <= '9':
			n = n*10 + int(c-'0')
		case i > 1 && c == '\r':
			s.at += i
			s.body(0)
			return n
		default:
			s.reject()
			return 0
		}
	}
	s.stop()
	return 0
}

// body matches any size bytes and the line ending after them.
func (s *scanner) body(size int) []byte {
	rest := s.input[s.at:]
	switch {
	case len(rest)-len(crlf) < size:
		s.stop()
	case string(rest[size:size+len(crlf)]) != crlf:
		s.reject()
	default:
		s.at += size + len(crlf)
		return rest[:size]
	}
	return nil
}

// bulk matches any string, and returns it still encoded.
func (s *scanner) bulk() []byte {
	from := s.at
	s.body(s.number('$'))
	return s.input[from:s.at]
}

func (s *scanner) stop() {
	s.stopped = true
	s.at = len(s.input)
}

func (s *scanner) reject() {
	s.stop()
	s.err = unexpected(s.unread())
}

func unexpected(reply []byte) error {
	if text, isError := bytes.CutPrefix(reply, []byte("-")); isError {
		text, _, _ = bytes.Cut(text, []byte(crlf))
		return fmt.Errorf("the server replied: %s", text)
	}
	return fmt.Errorf("unexpected reply %.80q", reply)
}
