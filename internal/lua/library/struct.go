package library

import (
	"fmt"
	"math"
	"strings"

	"example.org/broker/internal/lua"
)

const (
	maxIntegerSize = 32
	wordSize       = 8
)

var structFunctions = Functions{"pack": structPack, "unpack": structUnpack, "size": structSize}

// layout reads a format of the struct library, as on a little-endian machine with 64-bit words.
type layout struct {
	state        *lua.State
	rest         string
	littleEndian bool
	alignment    int

	// The current field. The size of one whose data decide it is 0.
	code byte
	size int
}

func newLayout(s *lua.State, args lua.Args) layout {
	return layout{state: s, rest: lua.CString(args.Str(s, 0)), littleEndian: true, alignment: 1}
}

// next moves to the next field, and reports false if there is none.
func (l *layout) next() bool {
	for l.rest != "" {
		l.state.Step()
		l.code, l.rest = l.rest[0], l.rest[1:]
		if i := strings.IndexByte("sxbBhHflLTd", l.code); i >= 0 {
			l.size = [...]int{0, 1, 1, 1, 2, 2, 4, wordSize, wordSize, wordSize, 8}[i]
			return true
		}
		switch l.code {
		case 'c':
			l.size = l.number(1)
			return true
		case 'i', 'I':
			if l.size = l.number(4); l.size > maxIntegerSize {
				l.state.Errorf("integral size %d is larger than limit of %d", l.size, maxIntegerSize)
			}
			return true
		case '<', '>':
			l.littleEndian = l.code == '<'
		case '!':
			if l.alignment = l.number(wordSize); l.alignment == 0 || l.alignment&(l.alignment-1) != 0 {
				l.state.Errorf("alignment %d is not a power of 2", l.alignment)
			}
		case ' ':
		default:
			l.state.ArgError(0, fmt.Sprintf("invalid format option '%s'", []byte{l.code}))
		}
	}
	return false
}

func (l *layout) number(otherwise int) (n int) {
	if l.rest == "" || !isDigit(l.rest[0]) {
		return otherwise
	}
	for ; l.rest != "" && isDigit(l.rest[0]); l.rest = l.rest[1:] {
		if n = n*10 + int(l.rest[0]-'0'); n > math.MaxInt32 {
			l.state.Errorf("integral size overflow")
		}
	}
	return n
}

// padding returns how many bytes must precede the field if so many precede them.
func (l *layout) padding(offset int) int {
	if l.size == 0 || l.code == 'c' {
		return 0
	}
	unit := min(l.size, l.alignment)
	return (unit - offset&(unit-1)) & (unit - 1)
}

func structPack(s *lua.State, args lua.Args) []lua.Value {
	l, b, used := newLayout(s, args), s.NewBuffer(), 0
	args = append(args[:len(args):len(args)], lua.Nil) // which errors name for the first that is missing
	for l.next() {
		if addRepeated(&b, 0, l.padding(b.Len())); l.code != 'x' {
			used++
		}
		switch l.code {
		case 'x':
			b.AddBytes(0)
		case 'f':
			writeInteger(&b, uint64(math.Float32bits(float32(args.Number(s, used)))), l.size, l.littleEndian)
		case 'd':
			writeInteger(&b, math.Float64bits(args.Number(s, used)), l.size, l.littleEndian)
		case 's':
			b.Add(args.Str(s, used))
			b.AddBytes(0)
		case 'c':
			text := args.Str(s, used)
			if len(text) < l.size {
				s.ArgError(used+1, "string too short")
			}
			if l.size > 0 {
				text = text[:l.size]
			}
			b.Add(text)
		default:
			writeInteger(&b, unsigned(args.Number(s, used)), l.size, l.littleEndian)
		}
	}
	return s.Return(b.Value())
}

func structUnpack(s *lua.State, args lua.Args) []lua.Value {
	l, data, at := newLayout(s, args), args.Str(s, 1), args.IntOr(s, 2, 1)-1
	if at == -1 {
		s.ArgError(2, "offset must be 1 or greater")
	}
	take := func(n int) string {
		if n < 0 || at < 0 || at > len(data)-n {
			s.ArgError(1, "data string too short")
		}
		at += n
		return data[at-n : at]
	}
	if l.rest != "" {
		take(0) // a bad offset is reported before a bad format
	}
	values := make([]lua.Value, 0, 8)
	for l.next() {
		if len(args)+len(values)+2 > lua.MaxResults {
			s.Errorf("stack overflow (too many results)")
		}
		at += l.padding(at)
		switch field := take(l.size); {
		case l.code == 'x':
		case l.code == 's':
			length := strings.IndexByte(data[at:], 0)
			if length < 0 {
				s.Errorf("unfinished string in data")
			}
			values = append(values, s.CopyString(take(length + 1)[:length]))
		case l.code != 'c':
			values = append(values, lua.Number(l.decodeNumber(field)))
		case l.size > 0:
			values = append(values, s.CopyString(field))
		default: // the value before is its length
			length, ok := lua.Args(values).Get(max(len(values)-1, 0)).ToNumber()
			if !ok {
				s.Errorf("format 'c0' needs a previous size")
			}
			values[len(values)-1] = s.CopyString(take(int(lua.Truncate(length))))
		}
	}
	return s.Return(append(values, lua.Int(at+1))...)
}

func (l *layout) decodeNumber(field string) float64 {
	switch n := readInteger(field, l.littleEndian); {
	case l.code == 'f':
		return float64(math.Float32frombits(uint32(n)))
	case l.code == 'd':
		return math.Float64frombits(n)
	case l.code >= 'a':
		return float64(extendSign(n, l.size))
	default:
		return float64(n)
	}
}

func structSize(s *lua.State, args lua.Args) []lua.Value {
	size := 0
	for l := newLayout(s, args); l.next(); size += l.padding(size) + l.size {
		if l.code == 's' {
			s.ArgError(0, "option 's' has no fixed size")
		} else if l.code == 'c' && l.size == 0 {
			s.ArgError(0, "option 'c0' has no fixed size")
		}
	}
	return s.Return(lua.Int(size))
}

func writeInteger(b *lua.Buffer, n uint64, size int, littleEndian bool) {
	for i := range size {
		if !littleEndian {
			i = size - 1 - i
		}
		b.AddBytes(byte(n >> (8 * i)))
	}
}

func readInteger(field string, littleEndian bool) (n uint64) {
	for i := range len(field) {
		if littleEndian {
			i = len(field) - 1 - i
		}
		n = n<<8 | uint64(field[i])
	}
	return n
}

func extendSign(n uint64, size int) int64 {
	unused := 64 - 8*min(size, 8)
	return int64(n<<unused) >> unused
}
