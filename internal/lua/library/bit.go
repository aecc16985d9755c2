package library

import (
	"fmt"
	"math"
	"math/bits"

	"example.org/broker/internal/lua"
)

// bitFunctions are those of Lua BitOp, which work on 32 bits and give signed numbers.
var bitFunctions = Functions{
	"tobit":   bitUnary(func(x uint32) uint32 { return x }),
	"bnot":    bitUnary(func(x uint32) uint32 { return ^x }),
	"bswap":   bitUnary(bits.ReverseBytes32),
	"band":    bitFold(func(x, y uint32) uint32 { return x & y }),
	"bor":     bitFold(func(x, y uint32) uint32 { return x | y }),
	"bxor":    bitFold(func(x, y uint32) uint32 { return x ^ y }),
	"lshift":  bitShift(func(x uint32, n int) uint32 { return x << n }),
	"rshift":  bitShift(func(x uint32, n int) uint32 { return x >> n }),
	"arshift": bitShift(func(x uint32, n int) uint32 { return uint32(int32(x) >> n) }),
	"rol":     bitShift(bits.RotateLeft32),
	"ror":     bitShift(func(x uint32, n int) uint32 { return bits.RotateLeft32(x, -n) }),
	"tohex":   toHex,
}

// bitsOf rounds an argument, by an addition that leaves its integer part in the low bits of the float.
func bitsOf(s *lua.State, args lua.Args, i int) uint32 {
	return uint32(math.Float64bits(args.Number(s, i) + (1<<52 + 1<<51)))
}

func returnBits(s *lua.State, x uint32) []lua.Value { return s.Return(lua.Int(int(int32(x)))) }

func bitUnary(f func(uint32) uint32) lua.Native {
	return func(s *lua.State, args lua.Args) []lua.Value { return returnBits(s, f(bitsOf(s, args, 0))) }
}

func bitFold(f func(x, y uint32) uint32) lua.Native {
	return func(s *lua.State, args lua.Args) []lua.Value {
		x := bitsOf(s, args, 0)
		for i := len(args) - 1; i > 0; i-- {
			x = f(x, bitsOf(s, args, i))
		}
		return returnBits(s, x)
	}
}

func bitShift(f func(x uint32, n int) uint32) lua.Native {
	return func(s *lua.State, args lua.Args) []lua.Value {
		return returnBits(s, f(bitsOf(s, args, 0), int(bitsOf(s, args, 1)%32)))
	}
}

func toHex(s *lua.State, args lua.Args) []lua.Value {
	x, digits, format := bitsOf(s, args, 0), 8, "%08x"
	if len(args) > 1 {
		digits = int(int32(bitsOf(s, args, 1)))
	}
	if digits < 0 {
		digits, format = -digits, "%08X"
	}
	return s.Return(s.CopyString(fmt.Sprintf(format, x)[8-min(digits, 8):]))
}
