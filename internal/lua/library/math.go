package library

import (
	"math"
	"math/rand/v2"

	"example.org/broker/internal/lua"
	"example.org/broker/internal/lua/rounded"
)

const radiansPerDegree = math.Pi / 180

func newMath(s *lua.State) *lua.Table {
	random := generator(rand.Uint64())
	t := Functions{
		"abs": unary(math.Abs), "ceil": unary(math.Ceil), "floor": unary(math.Floor), "sqrt": unary(math.Sqrt),
		"sin": unary(math.Sin), "cos": unary(math.Cos), "tan": unary(math.Tan),
		"asin": unary(math.Asin), "acos": unary(math.Acos), "atan": unary(math.Atan), "atan2": binary(math.Atan2),
		"sinh": unary(math.Sinh), "cosh": unary(math.Cosh), "tanh": unary(math.Tanh),
		"exp": unary(rounded.Exp), "log": unary(rounded.Log), "log10": unary(rounded.Log10), "pow": binary(rounded.Pow),
		"deg":  unary(func(x float64) float64 { return x / radiansPerDegree }),
		"rad":  unary(func(x float64) float64 { return x * radiansPerDegree }),
		"min":  extreme(func(x, best float64) bool { return x < best }),
		"max":  extreme(func(x, best float64) bool { return x > best }),
		"fmod": binary(remainder), "mod": binary(remainder), "modf": modf, "frexp": frexp, "ldexp": ldexp,
		"random": random.draw, "randomseed": random.seed,
	}.Module(s)
	Put(s, t, "pi", lua.Number(math.Pi))
	Put(s, t, "huge", lua.Number(math.Inf(1)))
	return t
}

func unary(f func(float64) float64) lua.Native {
	return func(s *lua.State, args lua.Args) []lua.Value { return s.Return(lua.Number(f(args.Number(s, 0)))) }
}

func binary(f func(x, y float64) float64) lua.Native {
	return func(s *lua.State, args lua.Args) []lua.Value {
		y := args.Number(s, 1) // which Redis checks first
		return s.Return(lua.Number(f(args.Number(s, 0), y)))
	}
}

func extreme(beats func(x, best float64) bool) lua.Native {
	return func(s *lua.State, args lua.Args) []lua.Value {
		best := args.Number(s, 0)
		for i := 1; i < len(args); i++ {
			if x := args.Number(s, i); beats(x, best) {
				best = x
			}
		}
		return s.Return(lua.Number(best))
	}
}

// remainder is C's fmod, down to the sign of its NaN, which tostring shows.
func remainder(x, y float64) float64 {
	switch {
	case math.IsNaN(x) || math.IsNaN(y):
		return x * y
	case y == 0 || math.IsInf(x, 0):
		return math.Copysign(math.NaN(), -1)
	}
	return math.Mod(x, y)
}

func modf(s *lua.State, args lua.Args) []lua.Value {
	whole, fraction := math.Modf(args.Number(s, 0))
	if math.IsInf(whole, 0) {
		fraction = math.Copysign(0, whole)
	}
	return s.Return(lua.Number(whole), lua.Number(fraction))
}

func frexp(s *lua.State, args lua.Args) []lua.Value {
	fraction, exponent := math.Frexp(args.Number(s, 0))
	return s.Return(lua.Number(fraction), lua.Int(exponent))
}

func ldexp(s *lua.State, args lua.Args) []lua.Value {
	exponent := args.Int32(s, 1)
	return s.Return(lua.Number(math.Ldexp(args.Number(s, 0), exponent)))
}

// generator is POSIX's lrand48, so that a seed gives the numbers that it gives in Redis.
type generator uint64

func (g *generator) seed(s *lua.State, args lua.Args) []lua.Value {
	*g = generator(uint32(args.Int32(s, 0)))<<16 | 0x330e
	return nil
}

func (g *generator) draw(s *lua.State, args lua.Args) []lua.Value {
	*g = (*g*0x5deece66d + 0xb) % (1 << 48)
	fraction := float64(*g>>17%math.MaxInt32) / math.MaxInt32
	low := 1
	switch len(args) {
	case 0:
		return s.Return(lua.Number(fraction))
	case 1:
	case 2:
		low = args.Int32(s, 0)
	default:
		s.Errorf("wrong number of arguments")
	}
	high := args.Int32(s, len(args)-1)
	if high < low {
		s.ArgError(len(args)-1, "interval is empty")
	}
	return s.Return(lua.Number(math.Floor(fraction*float64(high-low+1)) + float64(low)))
}
