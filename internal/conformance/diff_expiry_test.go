package conformance

import (
	"time"

	"example.org/broker/internal/brokertest"
)

// Deadlines lie in the past, or hours or decades ahead, so that no outcome depends on how fast the test runs.
const (
	hour      = 3_600_000         // in milliseconds
	longAgo   = 1_000_000_000_000 // 2001, in Unix milliseconds
	farFuture = 5_000_000_000_000 // 2128
)

var expiryFamily = family{
	name: "expiry",
	step: expiryStep,
	normalizers: map[string]normalizer{
		"TTL":         func(_ []string, r *reply) { loosen(r, clockSeconds) },
		"PTTL":        func(_ []string, r *reply) { loosen(r, clockMillis) },
		"EXPIRETIME":  func(_ []string, r *reply) { loosenBefore(r, farFuture/1000, clockSeconds) },
		"PEXPIRETIME": func(_ []string, r *reply) { loosenBefore(r, farFuture, clockMillis) },
	},
}

func expiryStep(g *generator) {
	key := g.anyKey()
	// GT and LT go with absolute times only: whether two equal spans end at the same instant is up to the clock.
	ifSet := g.maybe(30, g.pick("NX", "XX"))
	ifOrdered := g.shuffled(ifSet, g.maybe(50, g.pick("GT", "LT")))
	g.choose([]choice{
		{10, func() { g.send("EXPIRE", key, futureSpan(g)/1000, ifSet) }},
		{10, func() { g.send("PEXPIRE", key, futureSpan(g), ifSet) }},
		{2, func() { g.send(g.pick("EXPIRE", "PEXPIRE"), key, g.between(-1, 0), ifOrdered) }},
		{15, func() { g.send("EXPIREAT", key, instant(g)/1000, ifOrdered) }},
		{15, func() { g.send("PEXPIREAT", key, instant(g), ifOrdered) }},
		{40, func() { g.send(g.pick("TTL", "PTTL", "EXPIRETIME", "PEXPIRETIME"), key) }},
		{10, func() { g.send("PERSIST", key) }},
		{2, func() { letExpire(g, key) }},
	})
}

func futureSpan(g *generator) int { return g.between(10, 20) * hour }

func instant(g *generator) int {
	if g.percent(8) {
		return longAgo
	}
	return farFuture + g.IntN(8)*499
}

// letExpire touches the key once it is due, so that both sides have removed it, whether lazily or not.
func letExpire(g *generator, key string) {
	if g.inMulti {
		return
	}
	g.exact("PEXPIRE", key, 1)
	time.Sleep(3 * time.Millisecond)
	g.exact("EXISTS", key)
}

// loosenBefore loosens a deadline that was given as a span. Those given as an instant lie later, and stay exact.
func loosenBefore(r *reply, limit int64, kind brokertest.Kind) {
	if r.Int() < limit {
		loosen(r, kind)
	}
}
