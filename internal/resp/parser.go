package resp

import (
	"bytes"
	"encoding/binary"
	"math"
	"regexp"

	"github.com/tidwall/redcon"
)

const (
	// MaxBulk is the size of the largest argument.
	MaxBulk = 512 << 20

	// maxLine bounds an inline command, and any line that announces a length.
	maxLine = 64 << 10

	// MaxGuestBulk and maxGuestArgs bound a request of a client that has yet to log in, as in Redis.
	MaxGuestBulk = 16 << 10
	maxGuestArgs = 10
)

// ProtocolError is input after which the next request cannot be found, so the connection must close.
type ProtocolError string

func (e ProtocolError) Error() string { return "ERR Protocol error: " + string(e) }

// Parser finds the requests in one client's input.
//
// redcon splits a request into its arguments, but it trusts the announced lengths and starts over on
// every call. So the Parser first walks the lengths, remembering how far it came, and hands redcon
// only whole and valid requests. Two passes took a sixth of a small command's time, though, so a small
// request that has arrived whole is split in one.
type Parser struct {
	// MaxBulk, unless it is 0, lowers the size of the largest argument, though not below MaxGuestBulk.
	MaxBulk int64
	// Guest allows only requests that are small enough for logging in.
	Guest bool

	checked int // bytes of the current request that are known to be valid; may lie beyond the input
	count   int // of its arguments
	missing int // arguments that begin after the checked bytes
}

// Needs returns the least size that the current, incomplete request can have.
func (p *Parser) Needs() int { return p.checked }

// Footprint is the memory that the current, incomplete request is already known to need.
func (p *Parser) Footprint() int {
	const sliceHeader = 24
	return p.checked + (p.count-p.missing)*sliceHeader
}

// Next parses the request at the start of input and returns its size, or 0 if it is incomplete; then
// the next call must see the same bytes and more. A request may have no arguments. They are appended
// to args[:0], and may point into input.
func (p *Parser) Next(input []byte, args [][]byte) ([][]byte, int, error) {
	args = args[:0]
	if len(input) == 0 {
		return args, 0, nil
	}
	if input[0] != '*' {
		return p.inline(input, args)
	}
	if p.checked == 0 {
		if whole, size := SplitSmall(input, args); size > 0 && !p.Guest {
			return whole, size, nil
		}
		count, end, err := arrayLine.read(input, 0)
		if err != nil || end == 0 || count <= 0 {
			return args, end, err
		}
		if p.Guest && count > maxGuestArgs {
			return args, 0, ProtocolError("unauthenticated multibulk length")
		}
		p.checked, p.count, p.missing = end, int(count), int(count)
	}
	for ; p.missing > 0 && p.checked < len(input); p.missing-- {
		if got := input[p.checked]; got != '$' {
			return args, 0, ProtocolError("expected '$', got '" + string([]byte{got}) + "'")
		}
		size, end, err := bulkLine.read(input, p.checked)
		if err != nil || end == 0 {
			return args, 0, err
		}
		if size > MaxGuestBulk {
			if err := p.checkLarge(size); err != nil {
				return args, 0, err
			}
		}
		p.checked = end + int(size) + len("\r\n")
	}
	if p.missing > 0 || p.checked > len(input) {
		return args, 0, nil
	}
	size := p.checked
	p.checked, p.count = 0, 0
	_, args, _, _, err := redcon.ReadNextCommand(input[:size], args)
	if err != nil { // an argument is longer than announced
		return args, 0, bulkLine.invalid
	}
	return args, size, nil
}

// SplitSmall splits a whole, valid request whose lengths are all short, or else returns the size 0.
func SplitSmall(input []byte, args [][]byte) (_ [][]byte, size int) {
	count, size := shortLength(eightBytes(input, 0), '*')
	if size == 0 {
		return nil, 0
	}
	for ; count > 0; count-- {
		length, line := shortLength(eightBytes(input, size), '$')
		start := size + line
		end := start + length
		if size = end + len("\r\n"); line == 0 || size > len(input) || binary.LittleEndian.Uint16(input[end:]) != lineEnd {
			return nil, 0
		}
		args = append(args, input[start:end:end])
	}
	return args, size
}

// CountSmall returns how many words a request announces that SplitSmall might take, or else 0.
func CountSmall(input []byte) int {
	count, _ := shortLength(eightBytes(input, 0), '*')
	return count
}

const lineEnd = '\r' | '\n'<<8

// eightBytes returns the input from a place on, the first byte lowest, with zeros for any beyond its end.
func eightBytes(input []byte, at int) (word uint64) {
	if at+8 <= len(input) {
		return binary.LittleEndian.Uint64(input[at:])
	}
	for i, c := range input[at:] {
		word |= uint64(c) << (8 * i)
	}
	return word
}

// shortLength reads a line such as "$5\r\n" with a length from 1 to 9999, which no limit forbids, and
// returns the size of the line, or else 0.
func shortLength(word uint64, kind byte) (length, size int) {
	if byte(word) == kind && byte(word>>8) != '0' {
		for size = 4; size < 8; size++ {
			word >>= 8
			if byte(word)-'0' > 9 {
				break
			}
			if length = length*10 + int(word&0xf); uint16(word>>8) == lineEnd {
				return length, size
			}
		}
	}
	return 0, 0
}

func (p *Parser) checkLarge(size int64) error {
	switch {
	case p.MaxBulk != 0 && size > p.MaxBulk:
		return bulkLine.invalid
	case p.Guest:
		return ProtocolError("unauthenticated bulk length")
	}
	return nil
}

// lengthLine is a kind of line that announces a length, such as "$5\r\n".
type lengthLine struct {
	least, most      int64
	invalid, endless ProtocolError
}

var (
	arrayLine = lengthLine{math.MinInt64, math.MaxInt32, "invalid multibulk length", "too big mbulk count string"}
	bulkLine  = lengthLine{0, MaxBulk, "invalid bulk length", "too big bulk count string"}
)

// read returns the length in the line at start and where the line ends, or end 0 if it is incomplete.
func (l *lengthLine) read(input []byte, start int) (n int64, end int, err error) {
	if short, size := shortLength(eightBytes(input, start), input[start]); size > 0 {
		return int64(short), start + size, nil
	}
	line := input[start+1 : min(len(input), start+maxLine)]
	digits := bytes.IndexByte(line, '\r')
	switch {
	case digits < 0 && len(input)-start > maxLine:
		return 0, 0, l.endless
	case digits < 0 || start+digits+2 == len(input):
		return 0, 0, nil
	}
	end = start + digits + 3
	n, ok := ParseInt(line[:digits])
	if !ok || n < l.least || n > l.most || input[end-1] != '\n' {
		return 0, 0, l.invalid
	}
	return n, end, nil
}

func (p *Parser) inline(input []byte, args [][]byte) ([][]byte, int, error) {
	length := bytes.IndexByte(input[p.checked:min(len(input), maxLine)], '\n')
	if length < 0 {
		if len(input) >= maxLine {
			return args, 0, ProtocolError("too big inline request")
		}
		p.checked = len(input)
		return args, 0, nil
	}
	length += p.checked
	p.checked = 0
	args, ok := SplitWords(input[:length], args)
	if !ok {
		return args, 0, ProtocolError("unbalanced quotes in request")
	}
	if len(args) == 3 && bytes.HasPrefix(args[2], []byte("HTTP/")) && httpRequestLine.Match(input[:length]) {
		// Its method may be a command too, as COPY is. So it is given as the header that must follow
		// it, on which the server hangs up.
		args = append(args[:0], []byte("Host:"))
	}
	return args, length + 1, nil
}

var httpRequestLine = regexp.MustCompile(`^\S+ (/|\*|\w+://)\S* HTTP/\d\.\d\r?$`)

// ParseInt reads a decimal integer in its one canonical form: no spaces, plus sign or leading zeros.
func ParseInt(b []byte) (int64, bool) {
	digits, limit := b, uint64(math.MaxInt64)
	if len(b) > 0 && b[0] == '-' {
		digits, limit = b[1:], limit+1
	}
	if len(digits) == 0 || len(digits) > 19 || digits[0] == '0' && len(b) > 1 {
		return 0, false
	}
	var n uint64
	for _, c := range digits {
		if c-'0' > 9 {
			return 0, false
		}
		n = n*10 + uint64(c-'0')
	}
	if n > limit {
		return 0, false
	}
	if len(digits) < len(b) {
		return -int64(n), true
	}
	return int64(n), true
}
