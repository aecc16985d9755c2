package conformance

import "math"

var stringKeys = []string{"str:a", "str:b", "str:c", "", "str:\x00\r\n"}

var stringFamily = family{
	name:  "strings",
	keys:  stringKeys,
	step:  stringStep,
	dumps: map[string]func(string) []string{"string": func(key string) []string { return command("GET", key) }},
}

func stringStep(g *generator) {
	key := g.key(stringKeys)
	number := oneOf[int64](g, 0, 1, -1, 1000, math.MaxInt64-1, math.MaxInt64, math.MinInt64+1, math.MinInt64)
	g.choose([]choice{
		{20, func() { g.send("GET", key) }},
		{30, func() { g.send("SET", key, g.value(), setOptions(g)) }},
		{10, func() { g.send("SET", key, number) }},
		{1, func() { g.send("SET", key, g.blob(300_000)) }},
		{15, func() { g.send(g.pick("INCR", "DECR"), key) }},
		{15, func() { g.send(g.pick("INCRBY", "DECRBY"), key, number) }},
	})
}

func setOptions(g *generator) []string {
	condition := oneOf(g, command("NX"), command("XX"), command("IFEQ", g.value()), command("IFNE", g.value()))
	deadline := oneOf(g, command("KEEPTTL"),
		command("EX", futureSpan(g)/1000), command("PX", futureSpan(g)),
		command("EXAT", instant(g)/1000), command("PXAT", instant(g)))
	return g.shuffled(g.maybe(40, condition), g.maybe(30, "GET"), g.maybe(40, deadline))
}
