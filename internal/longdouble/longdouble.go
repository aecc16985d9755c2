// Package longdouble adds numbers as C's long double does on x86-64, with a mantissa of 64 bits. Redis's
// floating-point counters use that type, so 0.1 + 0.2 is 0.3 there. Here it is the same on any processor.
package longdouble

import (
	"cmp"
	"math"
	"math/bits"
)

// Float is ±mantissa × 2^exponent. The zero value is 0, which has no sign; in any other the mantissa's
// top bit is set. Numbers below 2^-16382 keep all their bits, which is too small a difference to print.
type Float struct {
	mantissa uint64
	exponent int
	negative bool
}

const (
	topBit      = 1 << 63
	maxExponent = 16384 - 64
)

// Max is the largest finite number.
var Max = Float{mantissa: math.MaxUint64, exponent: maxExponent}

// IsInf reports whether f is infinite.
func (f Float) IsInf() bool { return f.exponent > maxExponent }

// Neg returns -f.
func (f Float) Neg() Float {
	f.negative = !f.negative && f.mantissa != 0
	return f
}

// Less reports whether f is below g.
func (f Float) Less(g Float) bool {
	switch {
	case f.negative != g.negative:
		return f.negative
	case f.negative:
		return compareMagnitudes(f, g) > 0
	}
	return compareMagnitudes(f, g) < 0
}

func compareMagnitudes(f, g Float) int {
	if f.exponent == g.exponent || f.mantissa == 0 || g.mantissa == 0 {
		return cmp.Compare(f.mantissa, g.mantissa)
	}
	return cmp.Compare(f.exponent, g.exponent)
}

// Add returns f + g, rounded to the nearest number, and to the even one in a tie. If either is
// infinite, so is the sum.
func (f Float) Add(g Float) Float {
	if compareMagnitudes(f, g) < 0 {
		f, g = g, f
	}
	if g.mantissa == 0 || f.IsInf() {
		return f
	}
	// Both move down by one bit, to leave room for a carry.
	large, small := wide{hi: f.mantissa}.shiftRight(1), wide{hi: g.mantissa}.shiftRight(1+f.exponent-g.exponent)
	var sum wide
	var carry uint64
	if f.negative == g.negative {
		sum.lo, carry = bits.Add64(large.lo, small.lo, 0)
		sum.hi = large.hi + small.hi + carry
	} else {
		sum.lo, carry = bits.Sub64(large.lo, small.lo, 0)
		sum.hi = large.hi - small.hi - carry
	}
	if sum == (wide{}) {
		return Float{}
	}
	sum, shift := sum.normalized()
	return rounded(f.negative, sum, f.exponent+1-shift)
}

// rounded returns the number nearest to ±(w.hi + w.lo/2^64) × 2^exponent, where w's top bit is set.
func rounded(negative bool, w wide, exponent int) Float {
	f := Float{w.nearest(), exponent, negative}
	if f.mantissa == 0 {
		f.mantissa, f.exponent = topBit, exponent+1
	}
	return f
}

// wide is a number of 128 bits.
type wide struct{ hi, lo uint64 }

// shiftRight sets the lowest bit if any set bit is lost, so that rounding can tell a tie from a near one.
func (w wide) shiftRight(n int) wide {
	var lost uint64
	for n = min(n, 128); n >= 64; n -= 64 {
		w, lost = wide{lo: w.hi}, lost|w.lo
	}
	lost |= w.lo << (64 - n)
	return wide{w.hi >> n, w.hi<<(64-n) | w.lo>>n | min(lost, 1)}
}

// normalized shifts w, which is not 0, left until its top bit is set, and says by how much.
func (w wide) normalized() (_ wide, shift int) {
	if w.hi == 0 {
		w, shift = wide{hi: w.lo}, 64
	}
	n := bits.LeadingZeros64(w.hi)
	return wide{w.hi<<n | w.lo>>(64-n), w.lo << n}, shift + n
}

// nearest rounds w/2^64 to a whole number, modulo 2^64.
func (w wide) nearest() uint64 {
	if w.lo > topBit || w.lo == topBit && w.hi&1 == 1 {
		return w.hi + 1
	}
	return w.hi
}
