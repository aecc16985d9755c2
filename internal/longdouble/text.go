package longdouble

import (
	"bytes"
	"math/big"
	"math/bits"
	"strconv"
	"strings"
)

// MaxText is the length of the longest text that Parse accepts, as in Redis.
const MaxText = 5<<10 - 1

// Parse reads a number as C's strtold does, but only one that is all of text, in range, and not NaN.
func Parse(text []byte) (Float, bool) {
	if len(text) == 0 || len(text) > MaxText {
		return Float{}, false
	}
	negative := text[0] == '-'
	if negative || text[0] == '+' {
		text = text[1:]
	}
	f, ok := parsePlain(text)
	if !ok {
		f, ok = parseAny(strings.ToLower(string(text)))
	}
	if negative {
		f = f.Neg()
	}
	return f, ok
}

// parsePlain reads digits with an optional point, if one division of machine words gives the answer.
func parsePlain(text []byte) (Float, bool) {
	const maxDigits, maxDecimals = 38, 19 // below 2^127 and 2^64
	whole, decimals, _ := bytes.Cut(text, []byte{'.'})
	if digits := len(whole) + len(decimals); digits == 0 || digits > maxDigits || len(decimals) > maxDecimals {
		return Float{}, false
	}
	var n wide
	divisor := uint64(1)
	for i, c := range text {
		switch {
		case i == len(whole):
			continue
		case c < '0' || c > '9':
			return Float{}, false
		case i > len(whole):
			divisor *= 10
		}
		over, lo := bits.Mul64(n.lo, 10)
		lo, carry := bits.Add64(lo, uint64(c-'0'), 0)
		n = wide{n.hi*10 + over + carry, lo}
	}
	if n == (wide{}) {
		return Float{}, true
	}

	n, shift := n.normalized()
	scale := bits.LeadingZeros64(divisor)
	if divisor <<= scale; n.hi >= divisor {
		n, shift = n.shiftRight(1), shift-1
	}
	quotient, remainder := bits.Div64(n.hi, n.lo, divisor)
	fraction, remainder := bits.Div64(remainder, 0, divisor)
	return rounded(false, wide{quotient, fraction | min(remainder, 1)}, scale-shift), true
}

// parseAny reads an unsigned number in lower case.
func parseAny(text string) (Float, bool) {
	const vanishesAt = -16446 // half of the smallest long double is 2 to this power

	if text == "inf" || text == "infinity" {
		return Float{mantissa: topBit, exponent: maxExponent + 1}, true
	}
	// Package big knows more notations than C.
	base, foreign := 10, "_p"
	if strings.HasPrefix(text, "0x") {
		base, foreign = 0, "_"
	}
	if strings.ContainsAny(text, foreign) || strings.IndexAny(text, "+-") == 0 {
		return Float{}, false
	}
	x, _, err := big.ParseFloat(text, base, 64, big.ToNearestEven)
	if err != nil || x.IsInf() {
		return Float{}, false
	}
	power := x.MantExp(x)
	mantissa, _ := x.SetMantExp(x, 64).Uint64()
	if mantissa == 0 {
		digits, _, _ := strings.Cut(text, "e")
		return Float{}, base == 0 || strings.Trim(digits, "0.") == ""
	}
	f := Float{mantissa: mantissa, exponent: power - 64}
	return f, !f.IsInf() && power > vanishesAt
}

// Append appends a finite number, rounded to 17 decimals, without an exponent or trailing zeros.
func (f Float) Append(dst []byte) []byte {
	const one = 1e17

	if f.exponent > 0 {
		if f.negative {
			dst = append(dst, '-')
		}
		n := new(big.Int).SetUint64(f.mantissa)
		return append(dst, n.Lsh(n, uint(f.exponent)).String()...)
	}
	point := -f.exponent
	whole := f.mantissa >> point
	hi, lo := bits.Mul64(f.mantissa-whole<<point, one)
	scaled := wide{hi, lo}
	if point < 64 {
		scaled = wide{hi<<(64-point) | lo>>point, lo << (64 - point)}
	} else {
		scaled = scaled.shiftRight(point - 64)
	}
	decimals := scaled.nearest()
	if decimals == one {
		whole, decimals = whole+1, 0
	}

	if f.negative && whole|decimals != 0 {
		dst = append(dst, '-')
	}
	dst = strconv.AppendUint(dst, whole, 10)
	if decimals == 0 {
		return dst
	}
	at := len(dst)
	dst = strconv.AppendUint(dst, one+decimals, 10) // the leading 1 keeps the zeros after it
	dst[at] = '.'
	return bytes.TrimRight(dst, "0")
}
