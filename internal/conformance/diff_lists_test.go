package conformance

var (
	listKeys    = []string{"list:a", "list:b", "list:c"}
	bigListKeys = []string{"big:a", "big:b"}
)

var listFamily = family{
	name:     "lists",
	keys:     listKeys,
	step:     listStep,
	blocking: func(g *generator) []string { return blockingPop(g, listKeys, "0") },
	dumps:    map[string]func(string) []string{"list": func(key string) []string { return command("LRANGE", key, 0, -1) }},
}

// bigListFamily takes lists across many segments, with elements from empty to several segments long.
var bigListFamily = family{name: "biglists", keys: bigListKeys, step: bigListStep}

// listScale fits the arguments of list commands to the list that they are for.
type listScale struct {
	keys    []string
	length  int           // indexes and counts range a little past this
	fresh   func() string // an element to add
	present func() string // an element to look for
}

func listStep(g *generator) {
	listCommand(g, g.key(listKeys), listScale{keys: listKeys, length: 6, fresh: g.value, present: g.value})
}

func bigListStep(g *generator) {
	const longest = 6000
	key := g.pick(bigListKeys...)
	length := int(g.exact("LLEN", key).Int())
	if length < longest && g.percent(8) || length < 100 && !g.inMulti && g.percent(50) {
		most := oneOf(g, 0, 8, 8, 100, 100, 1000)
		g.send(g.pick("LPUSH", "RPUSH"), key, g.some(longest/2, func() string { return bigListElement(g, most) }))
		return
	}
	listCommand(g, key, listScale{
		keys:    bigListKeys,
		length:  length,
		fresh:   func() string { return bigListElement(g, oneOf(g, 10, 300, 5000, 20_000, 40_000, 200_000)) },
		present: func() string { return g.exact("LINDEX", key, g.IntN(length+1)).Text },
	})
}

// bigListElement scatters repeated values among distinct ones, so that LREM and LPOS find matches in many segments.
func bigListElement(g *generator, most int) string {
	if g.percent(20) {
		return g.value()
	}
	return g.blob(most)
}

func listCommand(g *generator, key string, scale listScale) {
	index := func() int { return g.between(-scale.length-2, scale.length+2) }
	count := func() int { return g.IntN(oneOf(g, 3, 3, scale.length/2+3)) }
	g.choose([]choice{
		{25, func() { g.send(g.pick("LPUSH", "RPUSH"), key, g.some(4, scale.fresh)) }},
		{4, func() { g.send(g.pick("LPUSHX", "RPUSHX"), key, g.some(2, scale.fresh)) }},
		{10, func() { g.send(g.pick("LPOP", "RPOP"), key, g.maybe(50, count())) }},
		{3, func() { g.send("LLEN", key) }},
		{8, func() { g.send("LRANGE", key, index(), index()) }},
		{6, func() { g.send("LINDEX", key, index()) }},
		// No mistakes here: Redis takes the largest index for the last element.
		{8, func() { g.exact("LSET", key, index(), scale.fresh()) }},
		{10, func() { g.send("LINSERT", key, g.pick("BEFORE", "AFTER"), scale.present(), scale.fresh()) }},
		{6, func() { g.send("LREM", key, count()*oneOf(g, 1, -1), scale.present()) }},
		{3, func() { g.send("LTRIM", key, count(), -1-count()) }},
		{1, func() { g.send("LTRIM", key, index(), index()) }},
		{8, func() {
			g.send("LPOS", key, scale.present(), g.shuffled(
				g.maybe(50, "RANK", g.between(-3, 3)), g.maybe(50, "COUNT", count()), g.maybe(30, "MAXLEN", count())))
		}},
		{6, func() { g.send("LMOVE", key, g.key(scale.keys), listEnd(g), listEnd(g)) }},
		{2, func() { g.send("RPOPLPUSH", key, g.key(scale.keys)) }},
		{4, func() { g.send("LMPOP", multiPop(g, scale.keys)) }},
		{5, func() { g.sendBlocking(blockingPop(g, scale.keys, "0.001")) }},
	})
}

// overflowsRedisIndex reports an LSET that Redis answers with OK, though its index is far beyond any list.
func overflowsRedisIndex(args []string) bool {
	return args[0] == "LSET" && len(args) > 2 && (args[2] == "9223372036854775807" || args[2] == "-9223372036854775808")
}

func listEnd(g *generator) string { return g.pick("LEFT", "RIGHT") }

// multiPop returns the arguments that LMPOP and BLMPOP share.
func multiPop(g *generator, pool []string) []string {
	keys := g.some(3, func() string { return g.key(pool) })
	return command(len(keys), keys, listEnd(g), g.maybe(50, "COUNT", g.between(1, 4)))
}

func blockingPop(g *generator, pool []string, timeout string) []string {
	key := func() string { return g.key(pool) }
	return oneOf(g,
		command(g.pick("BLPOP", "BRPOP"), g.some(3, key), timeout),
		command("BLMOVE", key(), key(), listEnd(g), listEnd(g), timeout),
		command("BRPOPLPUSH", key(), key(), timeout),
		command("BLMPOP", timeout, multiPop(g, pool)))
}
