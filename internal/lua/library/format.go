package library

import (
	"bytes"
	"math"
	"strconv"
	"strings"

	"example.org/broker/internal/lua"
)

// directive is one conversion of string.format, which follows C's printf.
type directive struct {
	flags     string
	width     int
	precision int // or -1
	verb      byte
}

func format(s *lua.State, args lua.Args) []lua.Value {
	rest, b := args.Str(s, 0), s.NewBuffer()
	for used := 0; ; {
		literal, after, found := strings.Cut(rest, "%")
		if b.Add(literal); !found {
			return s.Return(b.Value())
		}
		if rest, found = strings.CutPrefix(after, "%"); found {
			b.Add("%")
			continue
		}
		if used++; used >= len(args) {
			s.ArgError(used, "no value")
		}
		var d directive
		rest = d.parse(s, rest)
		d.write(s, &b, args, used)
	}
}

// parse reads what follows a percent sign, and returns the rest.
func (d *directive) parse(s *lua.State, text string) string {
	rest := strings.TrimLeft(text, "-+ #0")
	if d.flags = text[:len(text)-len(rest)]; len(d.flags) > 5 {
		s.Errorf("invalid format (repeated flags)")
	}
	number := func() (n int) {
		for digits := 0; rest != "" && isDigit(rest[0]); digits++ {
			if digits == 2 {
				s.Errorf("invalid format (width or precision too long)")
			}
			n, rest = n*10+int(rest[0]-'0'), rest[1:]
		}
		return n
	}
	d.width, d.precision = number(), -1
	if after, found := strings.CutPrefix(rest, "."); found {
		rest = after
		d.precision = number()
	}
	if rest == "" {
		return ""
	}
	d.verb = rest[0]
	return rest[1:]
}

func (d *directive) has(flag byte) bool { return strings.IndexByte(d.flags, flag) >= 0 }

func (d *directive) write(s *lua.State, b *lua.Buffer, args lua.Args, i int) {
	switch d.verb {
	case 'd', 'i':
		n := lua.Truncate(args.Number(s, i))
		d.writeInteger(b, d.sign(n < 0), uint64(max(n, -n)))
	case 'u', 'o', 'x', 'X':
		d.writeInteger(b, "", unsigned(args.Number(s, i)))
	case 'e', 'E', 'f', 'g', 'G':
		d.writeFloat(b, args.Number(s, i))
	case 'c':
		// A zero byte ends the text for C, though it has counted towards the width.
		if c := byte(toInt32(args.Number(s, i))); c != 0 {
			d.pad(b, "", []byte{c}, false)
		} else if !d.has('-') {
			addRepeated(b, ' ', d.width-1)
		}
	case 's':
		text := args.Str(s, i)
		if d.precision >= 0 {
			text = text[:min(len(text), d.precision)]
		}
		if len(text) < 100 {
			text = lua.CString(text)
		}
		d.pad(b, "", lua.String(text).Bytes(), false)
	case 'q':
		writeQuoted(b, args.Str(s, i))
	default:
		s.Errorf("invalid option '%%%s' to 'format'", lua.CString(string([]byte{d.verb})))
	}
}

// unsigned converts a number as C does on x86, where a negative one wraps around.
func unsigned(f float64) uint64 {
	if f >= 1<<63 {
		return uint64(lua.Truncate(f-(1<<63))) ^ 1<<63
	}
	return uint64(lua.Truncate(f))
}

func toInt32(f float64) int32 {
	if n := lua.Truncate(f); n == int64(int32(n)) {
		return int32(n)
	}
	return math.MinInt32
}

func (d *directive) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case d.has('+'):
		return "+"
	case d.has(' '):
		return " "
	}
	return ""
}

func (d *directive) writeInteger(b *lua.Buffer, prefix string, n uint64) {
	base := 10
	switch d.verb {
	case 'o':
		base = 8
	case 'x', 'X':
		if base = 16; d.has('#') && n != 0 {
			prefix = "0" + string(d.verb)
		}
	}
	var scratch, padded [100]byte
	digits := scratch[:0]
	if n != 0 {
		digits = strconv.AppendUint(digits, n, base)
	}
	least := d.precision
	if least < 0 {
		least = 1
	}
	if base == 8 && d.has('#') {
		least = max(least, len(digits)+1)
	}
	text := padded[:0]
	for range least - len(digits) {
		text = append(text, '0')
	}
	d.pad(b, prefix, d.inCase(append(text, digits...)), d.precision < 0)
}

func (d *directive) writeFloat(b *lua.Buffer, f float64) {
	var scratch [64]byte
	verb, precision, finite := d.verb|0x20, d.precision, !math.IsNaN(f) && !math.IsInf(f, 0)
	if precision < 0 {
		precision = 6
	}
	if verb == 'g' {
		precision = max(precision, 1)
	}
	text := lua.AppendFloat(scratch[:0], math.Abs(f), verb, precision)
	if d.has('#') && finite {
		text = keepPoint(text, verb, precision)
	}
	d.pad(b, d.sign(math.Signbit(f)), d.inCase(text), finite)
}

// keepPoint gives a number the form that # asks for: always a decimal point, and for %g all trailing zeros.
func keepPoint(text []byte, verb byte, precision int) []byte {
	digits, exponent, scientific := strings.Cut(string(text), "e")
	if !strings.Contains(digits, ".") {
		digits += "."
	}
	if verb == 'g' {
		significant := len(strings.TrimLeft(strings.Replace(digits, ".", "", 1), "0"))
		digits += strings.Repeat("0", precision-max(significant, 1))
	}
	if scientific {
		digits += "e" + exponent
	}
	return []byte(digits)
}

func (d *directive) inCase(text []byte) []byte {
	if d.verb < 'a' {
		return bytes.ToUpper(text)
	}
	return text
}

// pad writes a sign or a prefix and a text, filled up to the width.
func (d *directive) pad(b *lua.Buffer, prefix string, text []byte, mayUseZeros bool) {
	var before, zeros, after int
	switch missing := d.width - len(prefix) - len(text); {
	case d.has('-'):
		after = missing
	case d.has('0') && mayUseZeros:
		zeros = missing
	default:
		before = missing
	}
	addRepeated(b, ' ', before)
	b.Add(prefix)
	addRepeated(b, '0', zeros)
	b.AddBytes(text...)
	addRepeated(b, ' ', after)
}

func addRepeated(b *lua.Buffer, c byte, n int) {
	for range n {
		b.AddBytes(c)
	}
}

func writeQuoted(b *lua.Buffer, text string) {
	b.Add(`"`)
	for _, c := range []byte(text) {
		switch c {
		case '"', '\\', '\n':
			b.AddBytes('\\', c)
		case '\r':
			b.Add(`\r`)
		case 0:
			b.Add(`\000`)
		default:
			b.AddBytes(c)
		}
	}
	b.Add(`"`)
}
