package conformance

import (
	"fmt"
	"math"
)

var geoKeys = []string{"geo:a", "geo:b"}

func init() { families = append(families, &family{name: "geo", keys: geoKeys, step: geoStep}) }

// geoPoint is near a city or near an edge of the grid, on any scale from a street to the planet.
func geoPoint(g *generator) []string {
	near := oneOf(g, [2]float64{13.4, 38.1}, [2]float64{0, 0}, [2]float64{180, -40}, [2]float64{-70, 70}, [2]float64{100, -83})
	spread := oneOf(g, 0.02, 1, 20, 180)
	lon := math.Remainder(near[0]+spread*(2*g.Float64()-1), 360)
	lat := math.Remainder(near[1]+spread*(2*g.Float64()-1), 170.1)
	return command(lon, lat)
}

func geoStep(g *generator) {
	key := g.pick(geoKeys...)
	// Other families' scores are no places, or many at one spot, whose order Redis leaves to chance.
	g.exact("ZREMRANGEBYSCORE", key, "-inf", 1<<40)
	g.exact("ZREMRANGEBYSCORE", key, 1<<52, "+inf")

	member := func() string { return fmt.Sprint("place", g.IntN(oneOf(g, 10, 400))) }
	places := func(most int) (words []string) {
		for range g.between(1, most) {
			words = command(words, geoPoint(g), member())
		}
		return words
	}
	length := func() float64 { return math.Pow(10, 5*g.Float64()-0.5) }
	unit := func() string { return g.pick("m", "KM", "km", "mi", "ft") }
	picking := func() []string {
		return g.shuffled(g.maybe(50, g.pick("ASC", "DESC")), g.maybe(40, "COUNT", g.between(1, 12), g.maybe(30, "ANY")))
	}
	extras := func() []string {
		return g.shuffled(g.maybe(50, "WITHDIST"), g.maybe(30, "WITHHASH"), g.maybe(30, "WITHCOORD"))
	}
	search := func() []string {
		return g.shuffled(picking(),
			oneOf(g, command("FROMMEMBER", member()), command("FROMLONLAT", geoPoint(g))),
			oneOf(g, command("BYRADIUS", length(), unit()), command("BYBOX", length(), length(), unit())))
	}
	radius := func(suffix string) []string {
		from := oneOf(g, command("GEORADIUS"+suffix, key, geoPoint(g)), command("GEORADIUSBYMEMBER"+suffix, key, member()))
		return command(from, length(), unit(), picking())
	}
	g.choose([]choice{
		{3, func() { g.exact("GEOADD", key, places(100)) }},
		{6, func() { g.send("GEOADD", key, g.maybe(30, g.pick("NX", "XX")), g.maybe(30, "CH"), places(2)) }},
		{4, func() { g.send(g.pick("GEOPOS", "GEOHASH"), key, g.some(4, member)) }},
		{4, func() { g.send("GEODIST", key, member(), member(), g.maybe(70, unit())) }},
		{20, func() { g.send("GEOSEARCH", key, search(), extras()) }},
		{10, func() { g.send(radius(g.pick("", "_RO")), extras()) }},
		{2, func() { g.send("GEOSEARCHSTORE", g.key(geoKeys[1:]), key, search()) }},
		{2, func() { g.send(radius(""), "STORE", g.key(geoKeys[1:]), g.maybe(10, extras())) }},
		{2, func() {
			// A distance's last bits depend on the maths library, so only the order is compared.
			const distances = "geo:distances"
			g.exact(oneOf(g, command(radius(""), "STOREDIST", distances), command("GEOSEARCHSTORE", distances, key, search(), "STOREDIST")))
			g.exact("ZRANGE", distances, 0, -1)
			g.exact("DEL", distances)
		}},
	})
}
