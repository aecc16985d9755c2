package conformance

import (
	"fmt"
	"math"
	"strconv"

	"example.org/broker/internal/brokertest"
)

func init() { families = append(families, &setFamily) }

var setKeys = []string{"set:a", "set:b", "set:medium", "set:large"}

var setFamily = family{
	name: "sets",
	keys: setKeys,
	step: setStep,
	normalizers: map[string]normalizer{
		"SMEMBERS":    sortElements,
		"SINTER":      sortElements,
		"SUNION":      sortElements,
		"SDIFF":       sortElements,
		"SPOP":        sortElements,
		"SRANDMEMBER": maskDrawn,
	},
	dumps: map[string]func(string) []string{"set": func(key string) []string { return command("SMEMBERS", key) }},
}

func setStep(g *generator) {
	which := g.IntN(len(setKeys))
	key, scale := g.key(setKeys[which:which+1]), dictionaryScales[which]
	onlyIntegers := g.percent(70)
	member := func() string {
		switch n := g.IntN(scale); {
		case onlyIntegers || g.percent(50):
			return strconv.Itoa(n - scale/3)
		case g.percent(80):
			return fmt.Sprint("m", n)
		}
		return g.pick(g.value(), g.value(), filler(1, 300), filler(2, 1100))
	}
	operands := func() []string { return g.some(4, func() string { return g.key(setKeys) }) }

	g.choose([]choice{
		{25, func() { g.send("SADD", key, g.some(oneOf(g, 2, 4, scale), member)) }},
		{10, func() { g.send("SREM", key, g.some(oneOf(g, 2, scale/4+2), member)) }},
		{6, func() { g.send("SMOVE", key, g.key(setKeys), member()) }},
		{5, func() { g.send("SISMEMBER", key, member()) }},
		{4, func() { g.send("SMISMEMBER", key, g.some(5, member)) }},
		{6, func() { g.send(g.pick("SCARD", "SMEMBERS"), key) }},
		{4, func() { g.send("SRANDMEMBER", key, g.maybe(80, g.between(-scale, scale))) }},
		{3, func() { scanDictionary(g, "SSCAN", key, nil) }},
		{10, func() { g.send(g.pick("SINTER", "SUNION", "SDIFF"), operands()) }},
		{4, func() { g.send(g.pick("SINTERSTORE", "SUNIONSTORE", "SDIFFSTORE"), key, operands()) }},
		{4, func() {
			keys := operands()
			g.send("SINTERCARD", len(keys), keys, g.maybe(50, "LIMIT", g.IntN(scale)))
		}},
		{2, func() { g.exact("SPOP", key, oneOf(g, 0, -1, math.MaxInt32)) }},
		{4, func() { popAndPutBack(g, key, g.maybe(70, g.between(1, scale/oneOf(g, 1, 5)))) }},
	})
}

// popAndPutBack has each side add again what it chose, which must have been members and be so no more.
func popAndPutBack(g *generator, key string, count []string) {
	if g.inMulti {
		return
	}
	g.compare(mainConn, command("SPOP", key, count, "<and add again>"), func(s side) (reply, error) {
		popped, err := s.conns[mainConn].Do(command("SPOP", key, count)...)
		members := popped.Strings()
		if popped.Kind == brokertest.Bulk {
			members = []string{popped.Text}
		}
		if err != nil || len(members) == 0 {
			return popped, err
		}
		return s.conns[mainConn].Do(command("SADD", key, members)...)
	})
}
