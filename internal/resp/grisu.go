package resp

import (
	"math"
	"math/big"
	"math/bits"
)

// Redis picks a number's digits with Grisu2 (Loitsch, "Printing Floating-Point Numbers Quickly and
// Accurately with Integers", 2010). For about one number in a thousand they are not strconv's, as in
// 9.999999999999999e22 for 1e23, and clients do compare scores as text.

// wide is the number mantissa × 2^exponent.
type wide struct {
	mantissa uint64
	exponent int
}

// times returns the mantissa of a product, rounded to its upper 64 bits.
func (w wide) times(mantissa uint64) uint64 {
	high, low := bits.Mul64(w.mantissa, mantissa)
	return high + low>>63
}

const firstPower, powerStep = -348, 8

// powers has every eighth power of ten from 10^firstPower on.
var powers = func() (table [87]wide) {
	for i := range table {
		n := firstPower + i*powerStep
		power := new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(n, -n))), nil))
		if n < 0 {
			power.Inv(power)
		}
		rounded := new(big.Float).SetPrec(64).SetRat(power)
		table[i].exponent = rounded.MantExp(nil) - 64
		table[i].mantissa, _ = rounded.SetMantExp(rounded, -table[i].exponent).Uint64()
	}
	return table
}()

// grisu2 returns a decimal, significand × 10^exponent, that reads back as the positive, finite f.
func grisu2(f float64) (significand uint64, exponent int) {
	low, exact, high, binary := neighbourhood(f)

	// Scale by a power of ten that leaves 32 to 60 bits after the binary point.
	i := (int(float64(-binary-len(powers))*(math.Ln2/math.Ln10)) - firstPower) / powerStep
	point := func() int { return -(binary + powers[i].exponent + 64) }
	for point() > 60 {
		i++
	}
	for point() < 32 {
		i--
	}
	// Each product may be off by one, so the interval is narrowed by that much.
	low, exact, high = powers[i].times(low)+1, powers[i].times(exact), powers[i].times(high)-1

	significand, exponent = fewestDigits(low, exact, high, uint(point()))
	return significand, exponent - (firstPower + i*powerStep)
}

// neighbourhood returns f and the midpoints between it and its neighbours, as multiples of 2^exponent.
func neighbourhood(f float64) (low, exact, high uint64, exponent int) {
	const hidden = 1 << 52
	mantissa, biased := math.Float64bits(f)%hidden, int(math.Float64bits(f)/hidden)
	if biased > 0 {
		mantissa += hidden
	}
	shift := bits.LeadingZeros64(mantissa)
	exact, half := mantissa<<shift, uint64(1)<<(shift-1)
	if low = exact - half; mantissa == hidden {
		low += half / 2 // numbers are twice as dense below a power of two
	}
	return low, exact, exact + half, max(biased, 1) - 1075 - shift
}

// fewestDigits drops as many digits from high as it can without going below low, and then steps the
// last one down towards exact. All three have point bits after the binary point.
func fewestDigits(low, exact, high uint64, point uint) (digits uint64, exponent int) {
	slack, excess := high-low, high-exact
	unit := uint64(1) << point // what the last digit is worth
	digits, dropped := high>>point, high&(unit-1)
	if dropped <= slack {
		for digits >= 10 && dropped+digits%10*unit <= slack {
			digits, dropped, unit = digits/10, dropped+digits%10*unit, unit*10
			exponent++
		}
	} else {
		for dropped >= slack {
			dropped, slack, excess = dropped*10, slack*10, excess*10
			digits, dropped = digits*10+dropped>>point, dropped&(unit-1)
			exponent--
		}
	}
	for dropped < excess && slack-dropped >= unit && (dropped+unit < excess || excess-dropped > dropped+unit-excess) {
		digits, dropped = digits-1, dropped+unit
	}
	return digits, exponent
}
