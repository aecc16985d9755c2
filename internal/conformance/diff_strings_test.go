package conformance

import (
	"fmt"
	"math"

	"github.com/zeebo/xxh3"
)

var (
	stringKeys  = []string{"str:a", "str:b", "str:c", "", "str:\x00\r\n"}
	counterKeys = []string{"num:a", "num:b"}
)

var stringFamily = family{
	name:  "strings",
	keys:  stringKeys,
	step:  stringStep,
	dumps: map[string]func(string) []string{"string": func(key string) []string { return command("GET", key) }},
}

func init() {
	families = append(families, &family{name: "counters", keys: counterKeys, step: counterStep})
}

func stringStep(g *generator) {
	key := g.key(stringKeys)
	someKey := func() string { return g.key(stringKeys) }
	var pairs []string
	for _, key := range g.some(3, someKey) {
		pairs = append(pairs, key, g.value())
	}
	g.choose([]choice{
		{20, func() { g.send(g.pick("GET", "GET", "STRLEN", "DIGEST"), key) }},
		{5, func() { g.send("MGET", g.some(4, someKey)) }},
		{25, func() { g.send("SET", key, g.value(), setOptions(g)) }},
		{2, func() { g.send("SET", key, g.blob(oneOf(g, 2000, 300_000))) }},
		{5, func() { g.send(g.pick("SETNX", "GETSET"), key, g.value()) }},
		{2, func() { g.send("SETEX", key, futureSpan(g)/1000, g.value()) }},
		{2, func() { g.send("PSETEX", key, futureSpan(g), g.value()) }},
		{5, func() { g.send(g.pick("MSET", "MSETNX"), pairs) }},
		{5, func() {
			// Without a deadline in the past, after which it is up to the clock when a key goes.
			deadline := oneOf(g, command("KEEPTTL"), command("PX", futureSpan(g)), command("PXAT", farFuture))
			g.exact("MSETEX", len(pairs)/2, pairs, g.shuffled(g.maybe(40, g.pick("NX", "XX")), g.maybe(70, deadline)))
		}},
		{5, func() { g.send("GETEX", key, g.maybe(80, deadlineOption(g, "PERSIST"))) }},
		{2, func() { g.send("GETDEL", key) }},
		{3, func() { g.send("DELEX", key, g.maybe(80, comparisonOption(g))) }},
		{10, func() { g.exact("APPEND", key, oneOf(g, g.value(), g.value(), g.blob(700))) }},
		{10, func() { g.send("SETRANGE", key, stringOffset(g), oneOf(g, g.value(), g.blob(100))) }},
		{10, func() { g.send(g.pick("GETRANGE", "SUBSTR"), key, stringPosition(g, 1), stringPosition(g, 1)) }},
		{3, func() { commonSubsequence(g) }},
	})
}

// stringOffset lies near the start, or near the size at which a string stops being packed, or takes another part.
func stringOffset(g *generator) int {
	return max(0, oneOf(g, 0, 0, 0, 0, 0, 0, 1<<10, 1<<16, 3<<16)+g.between(-12, 12))
}

// stringPosition counts in so many steps for each byte, from either end.
func stringPosition(g *generator, steps int) int {
	return oneOf(g, 1, -1) * (stringOffset(g)*steps + g.IntN(steps+1))
}

func setOptions(g *generator) []string {
	condition := oneOf(g, command("NX"), command("XX"), comparisonOption(g))
	get := g.maybe(30, "GET")
	if len(condition) > 1 && len(condition[0]) == len("IFDEQ") {
		get = nil // with a malformed digest, Redis would send two replies
	}
	return g.shuffled(g.maybe(40, condition), get, g.maybe(40, deadlineOption(g, "KEEPTTL")))
}

func comparisonOption(g *generator) []string {
	if g.percent(70) {
		return command(g.pick("IFEQ", "IFNE"), g.value())
	}
	return command(g.pick("IFDEQ", "IFDNE"), fmt.Sprintf(g.pick("%016x", "%016X"), xxh3.HashString(g.value())))
}

func deadlineOption(g *generator, alternative string) []string {
	return oneOf(g, command(alternative),
		command("EX", futureSpan(g)/1000), command("PX", futureSpan(g)),
		command("EXAT", instant(g)/1000), command("PXAT", instant(g)))
}

// commonSubsequence compares strings of few letters, which have many subsequences of the same length.
func commonSubsequence(g *generator) {
	for _, key := range stringKeys[:2] {
		text := make([]byte, g.IntN(oneOf(g, 10, 200)))
		for i := range text {
			text[i] = "abc"[g.IntN(3)]
		}
		g.exact("SET", key, string(text))
	}
	g.send("LCS", stringKeys[:2],
		g.shuffled(g.maybe(60, "IDX"), g.maybe(15, "LEN"), g.maybe(40, "WITHMATCHLEN"), g.maybe(40, "MINMATCHLEN", g.between(-1, 4))))
}

func counterStep(g *generator) {
	key := g.key(counterKeys)
	integer := func() string {
		return fmt.Sprint(oneOf[int64](g, 0, 1, -1, 7, 1000, math.MaxInt64-1, math.MaxInt64, math.MinInt64+1, math.MinInt64))
	}
	float := func() string { return floatText(g) }
	incrEx := func(by string, number func() string) {
		g.send("INCREX", key, g.shuffled(g.maybe(90, by, number()), g.maybe(30, "LBOUND", number()), g.maybe(30, "UBOUND", number()),
			g.maybe(50, "SATURATE"), g.maybe(40, deadlineOption(g, "PERSIST")), g.maybe(15, "ENX")))
	}
	g.choose([]choice{
		{10, func() { g.send("SET", key, integer()) }},
		{3, func() { g.send("SET", key, float()) }},
		{10, func() { g.send(g.pick("INCR", "DECR"), key) }},
		{10, func() { g.send(g.pick("INCRBY", "DECRBY"), key, integer()) }},
		{15, func() { g.send("INCRBYFLOAT", key, float()) }},
		{15, func() { incrEx("BYINT", integer) }},
		{10, func() { incrEx("BYFLOAT", float) }},
	})
}

func floatText(g *generator) string {
	if g.percent(15) {
		return g.pick("inf", "-Infinity", "nan", "0x1.8p3", "0X10", "1e4932", "-1e4932", "1e4933", "4e-4951", "1e-4951", "0e99999",
			"1e-99999999999", ".5", "5.", ".", "+1", "--1", "1e", "1_0", "1p3", "0b1", "1.2.3", "1 ")
	}
	return fmt.Sprintf(g.pick("%.1f", "%.3f", "%.19f", "%.25f", "%g", "%.20e"), g.NormFloat64()*math.Pow10(g.between(-20, 20)/g.between(1, 5)))
}
