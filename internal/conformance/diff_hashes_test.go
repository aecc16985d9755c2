package conformance

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"example.org/broker/internal/brokertest"
)

func init() { families = append(families, &hashFamily) }

var hashKeys = []string{"hash:a", "hash:b", "hash:medium", "hash:large"}

var hashFamily = family{
	name: "hashes",
	keys: hashKeys,
	step: hashStep,
	normalizers: map[string]normalizer{
		"HKEYS":        sortElements,
		"HVALS":        sortElements,
		"HGETALL":      func(_ []string, r *reply) { r.Elems = sortedFields(r.Elems, 2) },
		"HRANDFIELD":   maskDrawn,
		"HTTL":         func(_ []string, r *reply) { each(r, func(r *reply) { loosen(r, clockSeconds) }) },
		"HPTTL":        func(_ []string, r *reply) { each(r, func(r *reply) { loosen(r, clockMillis) }) },
		"HEXPIRETIME":  func(_ []string, r *reply) { each(r, func(r *reply) { loosenBefore(r, farFuture/1000, clockSeconds) }) },
		"HPEXPIRETIME": func(_ []string, r *reply) { each(r, func(r *reply) { loosenBefore(r, farFuture, clockMillis) }) },
	},
	dumps: map[string]func(string) []string{"hash": func(key string) []string { return command("HGETALL", key) }},
}

// dictionaryScales is how many names the keys of hashKeys and setKeys draw from, by position.
var dictionaryScales = []int{5, 12, 300, 1500}

func hashStep(g *generator) {
	which := g.IntN(len(hashKeys))
	key, scale := g.key(hashKeys[which:which+1]), dictionaryScales[which]
	field := func() string {
		if g.percent(3) {
			return g.pick("", "\x00\r\n", filler(1, 300), filler(2, 1100))
		}
		return fmt.Sprint("f", g.IntN(scale))
	}
	value := func() string {
		if g.percent(4) {
			return g.blob(oneOf(g, 200, 1100, 3000, 3000, 70_000/scale*5))
		}
		return g.value()
	}
	pairs := func() (words []string) {
		for range g.between(1, oneOf(g, 2, 3, scale/4+1)) {
			words = append(words, field(), value())
		}
		return words
	}
	fields := func() []string {
		names := g.some(oneOf(g, 2, 4, scale/10+1), field)
		return command("FIELDS", len(names), names)
	}
	expiry := func() []string {
		return oneOf(g, command("EX", futureSpan(g)/1000), command("PX", futureSpan(g)), command("PX", 0),
			command("EXAT", instant(g)/1000), command("PXAT", instant(g)))
	}
	condition := func(options ...string) []string { return g.shuffled(g.maybe(50, g.pick(options...)), fields()) }

	g.choose([]choice{
		{20, func() { g.send(g.pick("HSET", "HSET", "HMSET"), key, pairs()) }},
		{4, func() { g.send("HSETNX", key, field(), value()) }},
		{8, func() { g.send("HDEL", key, g.some(scale/10+2, field)) }},
		{8, func() { g.send(g.pick("HGET", "HEXISTS", "HSTRLEN"), key, field()) }},
		{4, func() { g.send("HMGET", key, g.some(5, field)) }},
		{6, func() { g.send(g.pick("HLEN", "HKEYS", "HVALS", "HGETALL"), key) }},
		{5, func() { g.send("HINCRBY", key, field(), g.pick("1", "-8", "1000", "9223372036854775807")) }},
		{4, func() { g.send("HINCRBYFLOAT", key, field(), g.pick("0.1", "-7", "1e17", "2.5e-9", "inf")) }},
		{3, func() { g.send("HRANDFIELD", key, g.maybe(80, g.between(-scale, scale), g.maybe(50, "WITHVALUES"))) }},
		{3, func() { scanDictionary(g, "HSCAN", key, g.maybe(30, "NOVALUES")) }},
		{3, func() { g.send("HEXPIRE", key, futureSpan(g)/1000, condition("NX", "XX")) }},
		{3, func() { g.send("HPEXPIRE", key, oneOf(g, 0, futureSpan(g), futureSpan(g)), condition("NX", "XX")) }},
		{4, func() { g.send("HEXPIREAT", key, instant(g)/1000, condition("NX", "XX", "GT", "LT")) }},
		{4, func() { g.send("HPEXPIREAT", key, instant(g), condition("NX", "XX", "GT", "LT")) }},
		{10, func() { g.send(g.pick("HTTL", "HPTTL", "HEXPIRETIME", "HPEXPIRETIME"), key, fields()) }},
		{5, func() { g.send(g.pick("HPERSIST", "HGETDEL"), key, fields()) }},
		{5, func() {
			g.send("HGETEX", key, g.shuffled(oneOf(g, nil, command("PERSIST"), expiry(), expiry()), fields()))
		}},
		{8, func() {
			words := pairs()
			g.send("HSETEX", key, g.shuffled(g.maybe(30, g.pick("FNX", "FXX")),
				oneOf(g, nil, command("KEEPTTL"), expiry(), expiry()), command("FIELDS", len(words)/2, words)))
		}},
		{1, func() { letFieldExpire(g, key, field()) }},
	})
}

// letFieldExpire names the field once it is due, so that both sides have removed it, whether lazily or not.
func letFieldExpire(g *generator, key, field string) {
	if g.inMulti {
		return
	}
	g.exact("HPEXPIRE", key, 1, "FIELDS", 1, field)
	time.Sleep(3 * time.Millisecond)
	g.exact("HGETDEL", key, "FIELDS", 1, field)
}

// sortedFields sorts a flat list of groups of the given width by their first elements, and drops repeats.
func sortedFields(flat []reply, width int) []reply {
	groups := slices.Collect(slices.Chunk(flat, width))
	slices.SortFunc(groups, func(a, b []reply) int { return strings.Compare(a[0].Text, b[0].Text) })
	return slices.Concat(slices.CompactFunc(groups, func(a, b []reply) bool { return a[0].Text == b[0].Text })...)
}

// maskDrawn leaves only the shape of a reply whose strings were chosen by chance.
func maskDrawn(args []string, r *reply) {
	if r.Kind == brokertest.Bulk {
		r.Text = ""
	}
	each(r, func(elem *reply) { maskDrawn(args, elem) })
}

// scanDictionary compares all that a whole HSCAN or SSCAN finds.
func scanDictionary(g *generator, name, key string, noValues []string) {
	if g.inMulti {
		return
	}
	options := g.shuffled(noValues, g.maybe(40, "MATCH", g.pick("*", "*1", "?[2-4]*", "")), g.maybe(70, "COUNT", g.between(20, 200)))
	width := 1
	if name == "HSCAN" && noValues == nil {
		width = 2
	}
	g.compare(mainConn, command(name, key, "<to the end>", options), func(s side) (reply, error) {
		var found []reply
		for cursor := "0"; ; {
			page, err := s.conns[mainConn].Do(command(name, key, cursor, options)...)
			if err != nil || len(page.Elems) != 2 {
				return page, err
			}
			found = append(found, page.Elems[1].Elems...)
			if cursor = page.Elems[0].Text; cursor == "0" {
				return reply{Kind: brokertest.Array, Elems: sortedFields(found, width)}, nil
			}
		}
	})
}
