package conformance

import (
	"slices"

	"example.org/broker/internal/brokertest"
)

var keyFamily = family{
	name: "keys",
	step: keyStep,
	normalizers: map[string]normalizer{
		"KEYS":      sortElements,
		"OBJECT":    func(_ []string, r *reply) { loosen(r, unchecked) },
		"RANDOMKEY": func(_ []string, r *reply) { r.Text = "" },
	},
}

func keyStep(g *generator) {
	database := func() int { return oneOf(g, 0, 0, 0, 0, 1, 15, 16) }
	glob := g.pick("*", "str:*", "*:a", "?????", "*:[a-b]", "*:[^a]", "l\\ist*", "s*r*:*", "[", "")
	g.choose([]choice{
		{20, func() { g.send(g.pick("DEL", "UNLINK"), g.some(2, g.anyKey)) }},
		{30, func() { g.send("EXISTS", g.some(3, g.anyKey)) }},
		{30, func() { g.send("TYPE", g.anyKey()) }},
		{15, func() { g.send(g.pick("RENAME", "RENAMENX"), g.anyKey(), g.anyKey()) }},
		{10, func() { renameAndBack(g) }},
		{25, func() {
			g.send("COPY", g.anyKey(), g.anyKey(), g.shuffled(g.maybe(60, "REPLACE"), g.maybe(20, "DB", database())))
		}},
		{8, func() { g.send("TOUCH", g.some(3, g.anyKey)) }},
		{4, func() { g.send("OBJECT", g.pick("IDLETIME", "FREQ"), g.anyKey()) }},
		{4, func() { g.send("RANDOMKEY") }},
		{20, func() { g.send("KEYS", glob) }},
		{20, func() { scan(g, g.maybe(50, "MATCH", glob), g.maybe(30, "TYPE", g.pick("string", "list", "stream"))) }},
		{15, func() { g.send("DBSIZE") }},
		{10, func() { g.send("MOVE", g.anyKey(), database()) }},
		{4, func() { g.send("SWAPDB", database(), database()) }},
		{6, func() { selectDatabase(g, database()) }},
		{1, func() { g.send(g.pick("FLUSHDB", "FLUSHDB", "FLUSHALL"), g.maybe(50, g.pick("SYNC", "ASYNC"))) }},
	})
}

// renameAndBack leaves a renamed value where its own family goes on using it.
func renameAndBack(g *generator) {
	key := g.anyKey()
	g.exact("RENAME", key, "spare")
	g.exact("RENAME", "spare", key)
}

func selectDatabase(g *generator, db int) {
	g.exact("SELECT", db)
	if !g.nested {
		g.on(rivalConn, "SELECT", db)
		g.on(waiterConn, "SELECT", db)
	}
}

// scan compares the keys of a whole iteration, since cursors and repeats are each server's own business.
func scan(g *generator, match, ofType []string) {
	if g.inMulti {
		return
	}
	options := g.shuffled(match, ofType, g.maybe(70, "COUNT", g.between(1, 20)))
	g.compare(mainConn, command("SCAN", "<to the end>", options), func(s side) (reply, error) {
		keys := reply{Kind: brokertest.Array}
		for cursor := "0"; ; {
			page, err := s.conns[mainConn].Do(command("SCAN", cursor, options)...)
			if err != nil || len(page.Elems) != 2 {
				return page, err
			}
			keys.Elems = append(keys.Elems, page.Elems[1].Elems...)
			if cursor = page.Elems[0].Text; cursor == "0" {
				break
			}
		}
		sortReplies(keys.Elems)
		keys.Elems = slices.CompactFunc(keys.Elems, func(a, b reply) bool { return a.Text == b.Text })
		return keys, nil
	})
}
