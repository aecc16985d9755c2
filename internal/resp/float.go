package resp

import (
	"bytes"
	"errors"
	"math"
	"strconv"
)

// ParseFloat reads a number as C's strtod does, but only one that is all of b, in range, and not NaN.
func ParseFloat(b []byte) (float64, bool) {
	f, err := parseFloat(b)
	return f, err == nil
}

// ParseBound reads a limit of a range of scores, where Redis is more lenient: it skips leading space,
// stops at a zero byte, takes no text at all for 0, and rounds what is out of range.
func ParseBound(b []byte) (float64, bool) {
	if b, _, _ = bytes.Cut(b, []byte{0}); len(b) == 0 {
		return 0, true
	}
	for len(b) > 0 && isSpace(b[0]) {
		b = b[1:]
	}
	f, err := parseFloat(b)
	return f, err == nil || errors.Is(err, strconv.ErrRange)
}

func parseFloat(b []byte) (float64, error) {
	if n, ok := ParseInt(b); ok {
		return float64(n), nil
	}
	exponentMarks := "eE"
	if unsigned := bytes.TrimLeft(b, "+-"); len(unsigned) > 1 && (unsigned[1] == 'x' || unsigned[1] == 'X') {
		if exponentMarks = "pP"; !bytes.ContainsAny(b, exponentMarks) {
			b = append(b[:len(b):len(b)], "p0"...) // Go insists on the exponent of a hexadecimal number
		}
	}
	f, err := strconv.ParseFloat(string(b), 64)
	if math.IsNaN(f) || bytes.IndexByte(b, '_') >= 0 {
		return 0, strconv.ErrSyntax
	}
	if f == 0 && err == nil {
		// Go does not report a number that is too small to tell from zero.
		if end := bytes.IndexAny(b, exponentMarks); end >= 0 {
			b = b[:end]
		}
		if len(bytes.TrimLeft(b, "+-0.xX")) > 0 {
			err = strconv.ErrRange
		}
	}
	return f, err
}

// AppendFloat appends the text that Redis has for f. It reads back as f, and is nearly always the
// shortest that does.
func AppendFloat(dst []byte, f float64) []byte {
	if math.IsNaN(f) {
		return append(dst, "nan"...)
	}
	if math.Signbit(f) {
		dst, f = append(dst, '-'), -f
	}
	switch {
	case math.IsInf(f, 1):
		return append(dst, "inf"...)
	case f <= 1<<62 && f == float64(int64(f)):
		return strconv.AppendInt(dst, int64(f), 10)
	}
	var scratch [20]byte
	significand, exponent := grisu2(f)
	return appendDecimal(dst, strconv.AppendUint(scratch[:0], significand, 10), exponent)
}

// appendDecimal lays out digits × 10^exponent.
func appendDecimal(dst, digits []byte, exponent int) []byte {
	const zeros = "0000000"
	point := len(digits) + exponent // how many digits stand before the decimal point
	switch {
	case exponent >= 0 && exponent <= len(zeros):
		return append(append(dst, digits...), zeros[:exponent]...)
	case exponent < 0 && (exponent > -7 || -3 < point && point < 5):
		if point <= 0 {
			return append(append(append(dst, "0."...), zeros[:-point]...), digits...)
		}
		return append(append(append(dst, digits[:point]...), '.'), digits[point:]...)
	}
	if dst = append(dst, digits[0]); len(digits) > 1 {
		dst = append(append(dst, '.'), digits[1:]...)
	}
	if dst = append(dst, 'e'); point > 0 {
		dst = append(dst, '+')
	}
	return strconv.AppendInt(dst, int64(point-1), 10)
}
