package conformance

import (
	"fmt"
	"math"
	"strings"
)

var bitmapKeys = []string{"bits:a", "bits:b", "bits:c", "bits:d"}

func init() {
	families = append(families, &family{name: "bitmaps", keys: bitmapKeys, step: bitmapStep})
}

func bitmapStep(g *generator) {
	key := g.key(bitmapKeys)
	steps, unit := 1, g.maybe(40, "BYTE")
	if g.percent(50) {
		steps, unit = 8, command("BIT")
	}
	start := stringPosition(g, steps)
	bounds := command(start, stringPosition(g, steps), unit)
	g.choose([]choice{
		{20, func() { g.send("SETBIT", key, bitOffset(g), g.IntN(2)) }},
		{5, func() { g.send("GETBIT", key, bitOffset(g)) }},
		{3, func() { g.send("SET", key, g.blob(oneOf(g, 12, 2000, 200_000))) }},
		{3, func() { g.send("SET", key, strings.Repeat(g.pick("\x00", "\xff"), stringOffset(g))) }},
		{1, func() { g.send("DEL", key) }},
		{15, func() { g.send("BITCOUNT", key, g.maybe(80, bounds)) }},
		{20, func() { g.send("BITPOS", key, g.IntN(2), oneOf(g, nil, command(start), bounds, bounds)) }},
		{10, func() {
			operator := g.pick("AND", "OR", "XOR", "NOT", "DIFF", "DIFF1", "ANDOR", "ONE")
			g.send("BITOP", operator, key, g.some(4, func() string { return g.key(bitmapKeys) }))
			g.exact("DIGEST", key)
		}},
		{15, func() { g.exact("BITFIELD", key, fieldOperations(g, "GET", "SET", "INCRBY")) }},
		{5, func() { g.send("BITFIELD", key, fieldOperations(g, "GET", "INCRBY")) }},
		{3, func() { g.send("BITFIELD_RO", key, fieldOperations(g, "GET")) }},
	})
}

func bitOffset(g *generator) int { return 8*stringOffset(g) + g.IntN(8) }

func fieldOperations(g *generator, actions ...string) (words []string) {
	for range g.between(1, 4) {
		action, width := g.pick(actions...), oneOf(g, 1, 8, 63, 64, g.between(1, 64))
		words = command(words, g.maybe(40, "OVERFLOW", g.pick("WRAP", "SAT", "FAIL")), action,
			fmt.Sprint(g.pick("i", "u"), width), g.pick(fmt.Sprint(bitOffset(g)), fmt.Sprint("#", g.IntN(4))))
		operand := oneOf(g, 1, -1, math.MaxInt64, math.MinInt64, int64(g.Uint64())>>g.IntN(64))
		switch action {
		case "INCRBY":
			words = command(words, operand)
		case "SET": // Redis saturates a value far below zero to the field's maximum
			words = command(words, max(operand, math.MinInt64/2))
		}
	}
	return words
}
