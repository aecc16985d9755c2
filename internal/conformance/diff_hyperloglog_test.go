package conformance

import "fmt"

var sketchKeys = []string{"hll:a", "hll:b", "hll:c", "hll:d"}

func init() {
	families = append(families, &family{name: "hyperloglog", keys: sketchKeys, step: sketchStep})
}

func sketchStep(g *generator) {
	key := g.key(sketchKeys)
	someKey := func() string { return g.key(sketchKeys) }
	element := func() string { return fmt.Sprint("element:", g.IntN(oneOf(g, 20, 1_000_000))) }
	g.choose([]choice{
		{30, func() { g.send("PFADD", key, g.some(oneOf(g, 3, 3, 3, 100, 1000), element)) }},
		{15, func() { g.send("PFCOUNT", key) }},
		{5, func() { g.send("PFCOUNT", g.some(3, someKey)) }},
		{5, func() { g.send("PFMERGE", g.some(3, someKey)) }},
		{15, func() { g.send("GET", key) }},
		{6, func() { g.send("DEL", key) }},
	})
}
