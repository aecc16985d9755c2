// Package rounded has powers and logarithms that are correctly rounded, as C's nearly always are. Go's
// can be off in the last places, so that the floor of its log10(1000) is 2.
package rounded

import "math"

// wide is the sum of two floats, which has twice the precision of one.
type wide struct{ high, low float64 }

var (
	ln2  = wide{math.Ln2, 2.3190468138462996e-17}
	ln10 = wide{math.Ln10, -2.1707562233822494e-16}
)

// Exp returns e to the power of x.
func Exp(x float64) float64 {
	if !(math.Abs(x) < 750) {
		return math.Exp(x)
	}
	return exp(wide{x, 0}).high
}

// Log returns the natural logarithm of x.
func Log(x float64) float64 {
	if !isOrdinary(x) {
		return math.Log(x)
	}
	return log(x).high
}

// Log10 returns the decimal logarithm of x.
func Log10(x float64) float64 {
	if !isOrdinary(x) {
		return math.Log(x)
	}
	return log(x).over(ln10).high
}

// Pow returns x to the power of y.
func Pow(x, y float64) float64 {
	rough, whole := math.Pow(x, y), y == math.Trunc(y)
	size := math.Abs(rough)
	switch {
	case math.IsNaN(x) || math.IsNaN(y):
		return rough
	case math.IsNaN(rough):
		return math.Copysign(rough, -1)
	case !isOrdinary(size) || math.Abs(x) == 1 || y == 0.5 || y == 0 || whole && x == 2:
		return rough
	case whole && 0 < y && y <= 1024 && 1e-290 < size && size < 1e305:
		return power(x, int(y)).high
	}
	return math.Copysign(exp(log(math.Abs(x)).times(wide{y, 0})).high, rough)
}

func isOrdinary(x float64) bool { return x > 0 && !math.IsInf(x, 1) }

func power(x float64, n int) wide {
	result := wide{1, 0}
	for square := (wide{x, 0}); n > 0; square, n = square.times(square), n/2 {
		if n%2 == 1 {
			result = result.times(square)
		}
	}
	return result
}

// exp takes out the powers of two, sums the series for a small fraction of the rest, and squares its way back.
func exp(x wide) wide {
	const halvings, terms = 6, 9
	twos := math.Round(x.high / math.Ln2)
	small := x.plus(ln2.times(wide{-twos, 0})).scaled(-halvings)
	sum := wide{} // exp(small) - 1
	for n := float64(terms); n > 0; n-- {
		sum = sum.plus(wide{1, 0}).times(small).over(wide{n, 0})
	}
	for range halvings {
		sum = sum.times(sum.plus(wide{2, 0}))
	}
	return sum.plus(wide{1, 0}).scaled(int(twos))
}

// log improves Go's logarithm by one step of Newton's method.
func log(x float64) wide {
	fraction, twos := math.Frexp(x)
	if fraction < math.Sqrt2/2 {
		fraction, twos = 2*fraction, twos-1
	}
	guess := math.Log(fraction)
	correction := exp(wide{-guess, 0}).times(wide{fraction, 0}).plus(wide{-1, 0})
	return correction.plus(wide{guess, 0}).plus(ln2.times(wide{float64(twos), 0}))
}

func normalized(high, low float64) wide {
	sum := high + low
	return wide{sum, low - (sum - high)}
}

func (a wide) plus(b wide) wide {
	sum := a.high + b.high
	fromB := sum - a.high
	return normalized(sum, (a.high-(sum-fromB))+(b.high-fromB)+a.low+b.low)
}

func (a wide) times(b wide) wide {
	product := float64(a.high * b.high)
	return normalized(product, math.FMA(a.high, b.high, -product)+a.high*b.low+a.low*b.high)
}

func (a wide) over(b wide) wide {
	quotient := a.high / b.high
	return normalized(quotient, a.plus(b.times(wide{-quotient, 0})).high/b.high)
}

func (a wide) scaled(twos int) wide { return wide{math.Ldexp(a.high, twos), math.Ldexp(a.low, twos)} }
