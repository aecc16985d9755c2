package conformance

import "example.org/broker/internal/brokertest"

func init() { families = append(families, &family{name: "dump", step: dumpStep}) }

// dumpStep restores on both sides what one of them dumped, mostly in place, so that the key's own
// family goes on to use it. Payloads themselves may differ.
func dumpStep(g *generator) {
	if g.inMulti {
		return
	}
	key, source := g.anyKey(), oneOf(g, g.broker, g.redis)
	var payload string
	g.compare(mainConn, command("DUMP", key), func(s side) (reply, error) {
		r, err := s.conns[mainConn].Do("DUMP", key)
		if s.server == source.server {
			payload = r.Text
		}
		if r.Kind == brokertest.Bulk {
			r.Text = "a payload"
		}
		return r, err
	})
	if payload == "" {
		return
	}
	// A mistake could make a span overflow, which Redis overlooks.
	ttl := oneOf(g, command(0), command(0), command(futureSpan(g)), command(instant(g), "ABSTTL"))
	g.exact("RESTORE", g.pick(key, key, key, "spare"), ttl[0], payload, g.shuffled(ttl[1:], g.maybe(90, "REPLACE"),
		g.maybe(10, "IDLETIME", g.between(0, 100)), g.maybe(10, "FREQ", g.between(0, 300))))
}
