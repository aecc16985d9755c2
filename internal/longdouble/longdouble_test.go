package longdouble

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
)

func (f Float) big() *big.Float {
	x := new(big.Float).SetUint64(f.mantissa)
	if f.negative {
		x.Neg(x)
	}
	return x.SetMantExp(x, f.exponent)
}

func TestArithmeticIsExactlyRounded(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	// Mantissas that are nearly all ones or all zeros give the ties, carries and cancellations.
	next := func() Float {
		few := random.Uint64() >> random.IntN(65)
		return Float{[]uint64{few, ^few, few << 40}[random.IntN(3)] | topBit, random.IntN(150) - 140, random.IntN(2) == 0}
	}
	for range 50_000 {
		f, g := next(), next()
		sum, want := f.Add(g), new(big.Float).SetPrec(64).Add(f.big(), g.big())
		if sum.big().Cmp(want) != 0 || f.Less(g) != (f.big().Cmp(g.big()) < 0) {
			t.Fatalf("%+v + %+v = %+v, want %s", f, g, sum, want.Text('p', 0))
		}
		text := strings.TrimSuffix(strings.TrimRight(want.Text('f', 17), "0"), ".")
		if text == "-0" {
			text = "0"
		}
		if got := sum.Append(nil); string(got) != text {
			t.Fatalf("%+v prints as %s, want %s", sum, got, text)
		}
	}
}

func TestParseIsExactlyRounded(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 50_000 {
		digits := fmt.Sprintf("%020d%020d", random.Uint64(), random.Uint64())[random.IntN(40):]
		point := random.IntN(len(digits) + 1)
		text := digits[:point] + "." + digits[point:]
		exact, _ := new(big.Rat).SetString(text)
		if got, ok := Parse([]byte(text)); !ok || got.big().Cmp(new(big.Float).SetPrec(64).SetRat(exact)) != 0 {
			t.Fatalf("%s reads as %+v, %v", text, got, ok)
		}
	}
}

func TestParseAcceptsWhatCDoes(t *testing.T) {
	for text, want := range map[string]float64{
		"+1": 1, "-.5": -0.5, "5.": 5, "1E3": 1000, "0x10": 16, "0X1.8p-1": 0.75, "0e99999": 0, "4e-4951": 0, "-Infinity": math.Inf(-1),
	} {
		f, ok := Parse([]byte(text))
		if got, _ := f.big().Float64(); !ok || got != want {
			t.Errorf("%q reads as %v, %v", text, got, ok)
		}
	}
	for _, text := range []string{
		"", ".", "-", "--1", " 1", "1 ", "1e", "1p3", "1_0", "0x", "0b1", "nan", "1\x00", "1e4933", "1e-4951", "1e-999999999", "1e99999999999",
		strings.Repeat("0", MaxText+1),
	} {
		if f, ok := Parse([]byte(text)); ok {
			t.Errorf("%.20q reads as %+v", text, f)
		}
	}
}
