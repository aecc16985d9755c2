package lua

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// Spaces are the bytes that C counts as white space.
const Spaces = " \t\n\v\f\r"

// AppendNumber appends f as tostring writes it.
func AppendNumber(dst []byte, f float64) []byte {
	if n := int64(f); float64(n) == f && n != 0 && -1e14 < n && n < 1e14 {
		return strconv.AppendInt(dst, n, 10)
	}
	return AppendFloat(dst, f, 'g', 14)
}

// AppendFloat appends f as C's printf does with the verb e, f or g.
func AppendFloat(dst []byte, f float64, verb byte, precision int) []byte {
	if !math.IsNaN(f) && !math.IsInf(f, 0) {
		return strconv.AppendFloat(dst, f, verb, precision, 64)
	}
	if math.Signbit(f) {
		dst = append(dst, '-')
	}
	if math.IsNaN(f) {
		return append(dst, "nan"...)
	}
	return append(dst, "inf"...)
}

// ParseNumber reads a string that is a number, with or without space around it.
func ParseNumber(s string) (float64, bool) {
	if f, ok := parseDigits(s); ok {
		return f, true
	}
	s = strings.Trim(CString(s), Spaces)
	f, n := ScanNumber(s)
	return f, n == len(s) && n > 0
}

// parseDigits reads the usual kind of number: a few digits and nothing else.
func parseDigits(s string) (float64, bool) {
	if len(s) == 0 || len(s) > 18 {
		return 0, false
	}
	var n int64
	for i := range len(s) {
		if !isDigit(s[i]) {
			return 0, false
		}
		n = n*10 + int64(s[i]-'0')
	}
	return float64(n), true
}

// ScanNumber reads the number that s begins with, as C's strtod does, and returns its length, or 0.
func ScanNumber(s string) (f float64, length int) {
	start, sign := 0, 1.0
	if s != "" && (s[0] == '+' || s[0] == '-') {
		if start = 1; s[0] == '-' {
			sign = -1
		}
	}
	rest := s[start:]
	if n := numeralLength(rest, isDigit, 'e'); n > 0 {
		numeral := rest[:n]
		if hasPrefixFold(rest, "0x") {
			if hex := numeralLength(rest[2:], isHexDigit, 'p'); hex > 0 {
				n = 2 + hex
				if numeral = rest[:n]; !strings.ContainsAny(numeral, "pP") {
					numeral += "p0" // Go insists on it
				}
			}
		}
		f, ok := parseDigits(numeral)
		if !ok {
			var err error
			if f, err = strconv.ParseFloat(numeral, 64); err != nil && !errors.Is(err, strconv.ErrRange) {
				return 0, 0
			}
		}
		return sign * f, start + n
	}
	for _, word := range []string{"infinity", "inf", "nan"} {
		if hasPrefixFold(rest, word) {
			f, _ = strconv.ParseFloat(word, 64)
			return math.Copysign(f, sign), start + len(word)
		}
	}
	return 0, 0
}

// numeralLength measures the digits, fraction and exponent at the start of s.
func numeralLength(s string, digit func(byte) bool, exponentMark byte) int {
	end := skipWhile(s, 0, digit)
	digits := end
	if end < len(s) && s[end] == '.' {
		end = skipWhile(s, end+1, digit)
		digits = end - 1
	}
	if digits == 0 {
		return 0
	}
	if end < len(s) && s[end]|0x20 == exponentMark {
		first := end + 1
		if first < len(s) && (s[first] == '+' || s[first] == '-') {
			first++
		}
		if last := skipWhile(s, first, isDigit); last > first {
			return last
		}
	}
	return end
}

// Truncate drops the fraction of f. What does not fit becomes the smallest integer, as it does for Redis
// on x86, whatever this machine is.
func Truncate(f float64) int64 {
	if f >= -(1<<63) && f < 1<<63 {
		return int64(f)
	}
	return math.MinInt64
}

// CString returns as much of s as C would see: what comes before the first zero byte.
func CString(s string) string {
	s, _, _ = strings.Cut(s, "\x00")
	return s
}

func skipWhile(s string, i int, matches func(byte) bool) int {
	for i < len(s) && matches(s[i]) {
		i++
	}
	return i
}

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}

func isDigit(c byte) bool { return c-'0' < 10 }

func isHexDigit(c byte) bool { return isDigit(c) || c|0x20-'a' < 6 }

func isNameByte(c byte) bool { return isDigit(c) || c|0x20-'a' < 26 || c == '_' }
