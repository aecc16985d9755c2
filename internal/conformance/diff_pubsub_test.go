package conformance

import (
	"slices"
	"strings"
)

var pubsubFamily = family{
	name: "pubsub",
	step: pubsubStep,
	normalizers: map[string]normalizer{"PUBSUB": func(args []string, r *reply) {
		if strings.HasSuffix(args[1], "CHANNELS") {
			sortReplies(r.Elems)
		}
	}},
}

func pubsubStep(g *generator) {
	channel := func() string { return g.pick("ch", "ch.a", "ch.b", "ch.ab", "ch*", "other", "", "ch.\x00\xff") }
	pattern := func() string {
		return g.pick("ch*", "ch.*", "ch.?", "ch.[ab]", "ch.[^a]*", "ch\\*", "?h.a*", "*.ab", "ch", "ch.[b-a]", "ch.[", "")
	}
	listen := func(parts ...any) { g.compareMessages(listenerConn, command(parts...)) }
	g.choose([]choice{
		{30, func() { g.send(g.pick("PUBLISH", "PUBLISH", "SPUBLISH"), channel(), g.value()) }},
		{1, func() { g.send("PUBLISH", channel(), g.blob(100_000)) }},
		{10, func() { listen(g.pick("SUBSCRIBE", "SSUBSCRIBE"), g.some(3, channel)) }},
		{8, func() { listen("PSUBSCRIBE", g.some(3, pattern)) }},
		{10, func() { listen(g.pick("UNSUBSCRIBE", "SUNSUBSCRIBE"), g.maybe(70, g.some(3, channel))) }},
		{6, func() { listen("PUNSUBSCRIBE", g.maybe(70, g.some(3, pattern))) }},
		{4, func() { listen(oneOf(g, command("PING"), command("ECHO", "a"), command("SUBSCRIBE"))) }},
		{5, func() { g.send("PUBSUB", g.pick("CHANNELS", "SHARDCHANNELS"), g.maybe(50, pattern())) }},
		{5, func() { g.send("PUBSUB", g.pick("NUMSUB", "SHARDNUMSUB"), g.maybe(90, g.some(3, channel))) }},
		{3, func() { g.send("PUBSUB", "NUMPAT") }},
	})
}

// normalizeMessages removes the two orders that Redis takes from a hash table: of the patterns that match
// one message, and of the names that a bare unsubscribe leaves. Both are the second element.
func normalizeMessages(received reply) reply {
	for rest := received.Elems; len(rest) > 0; {
		run := 1
		for run < len(rest) && interchangeable(rest[0], rest[run]) {
			run++
		}
		if run > 1 {
			names := make([]reply, run)
			for i := range names {
				names[i] = rest[i].Elems[1]
			}
			sortReplies(names)
			for i, name := range names {
				rest[i].Elems[1] = name
			}
		}
		rest = rest[run:]
	}
	return received
}

func interchangeable(first, second reply) bool {
	a, b := first.Strings(), second.Strings()
	if len(a) < 3 || len(b) < 3 || a[0] != b[0] {
		return false
	}
	return strings.HasSuffix(a[0], "unsubscribe") || a[0] == "pmessage" && slices.Equal(a[2:], b[2:])
}
