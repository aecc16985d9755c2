package conformance

import "slices"

func init() { families = append(families, &sortFamily) }

var sortFamily = family{
	name: "sort",
	keys: []string{"sort:list", "sort:set", "sort:zset", "sort:out"},
	step: sortStep,
}

func sortStep(g *generator) {
	member := func() string { return g.pick("1", "2", "3", "10", "-4", "2.5", "1e3", "0x11", "inf") }
	weight := func() string { return g.pick("0", "1", "1", "-2", "3.5", "100", "100", "0", "") }
	g.choose([]choice{
		{6, func() { g.send("RPUSH", "sort:list", g.some(4, member), g.maybe(3, "text")) }},
		{2, func() { g.send("LTRIM", "sort:list", -12, -1) }},
		{4, func() { g.send("SADD", "sort:set", g.some(4, member)) }},
		{4, func() { g.send("ZADD", "sort:zset", g.between(0, 3), member()) }},
		{5, func() { g.exact("SET", "weight:"+member(), weight()) }},
		{5, func() { g.exact("HSET", "object:"+member(), g.pick("w", "name"), weight()) }},
		{2, func() { g.exact("DEL", g.pick("weight:", "object:")+member()) }},
		{40, func() { sendSort(g) }},
	})
}

func sendSort(g *generator) {
	key := g.pick("sort:list", "sort:list", "sort:set", "sort:zset", "sort:out", "weight:1")
	get := func() []string {
		return g.maybe(30, "GET", g.pick("#", "weight:*", "object:*->name", "object:*", "weight:*->w", "object:*->", "fixed"))
	}
	store := g.maybe(30, "STORE", g.pick("sort:out", "sort:out", "sort:set", "spare"))
	by := oneOf(g, nil, command("BY", "weight:*"), command("BY", "object:*->w"), command("BY", "nosort"))
	// BY can reveal the order of a server's hash table: a set's in the reply, and a sorted set's too in the
	// keymiss events of the weights.
	mayBe := func(types ...string) bool { return g.inMulti || slices.Contains(types, g.exact("TYPE", key).Text) }
	if by != nil && (by[1] != "nosort" && mayBe("set", "zset") || store == nil && mayBe("set")) {
		by = nil
	}
	if by == nil && store != nil { // without STORE, Redis compares text as C strings in its locale
		by = g.maybe(50, "ALPHA")
	}
	options := g.shuffled(by, store, get(), get(), g.maybe(40, g.pick("ASC", "DESC")), g.maybe(40, "LIMIT", g.between(-1, 6), g.between(-2, 6)))
	g.exact(g.pick("SORT", "SORT", "SORT_RO"), key, options, g.maybe(3, g.pick("LIMIT", "BY", "BOGUS")))
}
