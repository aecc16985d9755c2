package conformance

import (
	"time"

	"example.org/broker/internal/brokertest"
)

var (
	groupNames    = []string{"g1", "g2"}
	consumerNames = []string{"ann", "bob", "cy"}
)

var groupFamily = family{
	name:   "groups",
	keys:   streamKeys,
	weight: 4,
	step:   groupStep,
	blocking: func(g *generator) []string {
		return command("XREADGROUP", "GROUP", g.pick(groupNames...), g.pick(consumerNames...),
			"BLOCK", 0, g.maybe(50, "COUNT", 2), g.maybe(20, "NOACK"), readArguments(g, ">"))
	},
	normalizers: map[string]normalizer{"XPENDING": normalizePending, "XREADGROUP": normalizeClaimed},
}

// group makes commands for one consumer of one group.
type group struct {
	stream
	name, consumer string
	pending        []reply // from XPENDING
}

func groupStep(g *generator) {
	c := group{stream: inspectStream(g, g.key(streamKeys)), name: g.pick(groupNames...), consumer: g.pick(consumerNames...)}
	pending := g.exact("XPENDING", c.key, c.name, "-", "+", 30)
	c.pending = pending.Elems
	if pending.Kind == brokertest.Error && g.percent(60) {
		c.create()
		return
	}
	if len(c.pending) == 0 && !g.inMulti && g.percent(30) {
		c.addAndDeliver()
		return
	}
	g.choose([]choice{
		{20, c.add},
		{1, c.addMany},
		{2, c.create},
		{3, func() { g.send("XGROUP", "SETID", c.key, c.name, c.position()) }},
		{1, func() { g.send("XGROUP", "DESTROY", c.key, c.name) }},
		{3, func() { g.send("XGROUP", g.pick("CREATECONSUMER", "DELCONSUMER"), c.key, c.name, c.consumer) }},
		{25, c.read},
		{6, func() { g.send("XACK", c.key, c.name, g.some(3, c.pendingID)) }},
		{5, func() { g.send("XACKDEL", c.key, c.name, c.refPolicy(), c.idBlock(c.pendingID)) }},
		{3, func() { g.send("XDEL", c.key, c.pendingID()) }},
		{2, func() { g.send("XDELEX", c.key, c.refPolicy(), c.idBlock(c.pendingID)) }},
		{2, func() { g.send("XTRIM", c.key, c.trimming()) }},
		{6, c.nack},
		{8, c.claim},
		{6, c.autoClaim},
		{3, func() { g.send("XPENDING", c.key, c.name) }},
		{5, func() {
			g.send("XPENDING", c.key, c.name, g.maybe(40, "IDLE", c.minIdle()),
				c.bound("-"), c.bound("+"), g.between(0, 10), g.maybe(40, c.consumer))
		}},
		{6, func() { g.send("XINFO", "GROUPS", c.key) }},
		{3, func() { g.send("XINFO", "CONSUMERS", c.key, c.name) }},
		{3, func() { g.send("XINFO", "STREAM", c.key, "FULL", g.maybe(50, "COUNT", g.between(0, 4))) }},
	})
}

func (c group) pendingID() string {
	if len(c.pending) == 0 || c.percent(25) {
		return c.id()
	}
	return oneOf(c.generator, c.pending...).Elems[0].Text
}

// minIdle lies halfway between the idle times that entries have, which are close to whole hours.
func (c group) minIdle() int { return oneOf(c.generator, 0, 0, hour/2, 3*hour/2) }

// nextMillisecond keeps deliveries of different commands from tying in time on one server but not the other.
// XREADGROUP's CLAIM returns entries in order of that time.
func nextMillisecond() { time.Sleep(time.Millisecond) }

func (c group) position() []string {
	return command(c.pick("0", "$", c.id()), c.maybe(25, "ENTRIESREAD", c.between(-1, 12)))
}

func (c group) create() {
	c.send("XGROUP", "CREATE", c.key, c.name, c.position(), c.maybe(70, "MKSTREAM"))
}

// addAndDeliver gives the commands that work on pending entries something to work on.
func (c group) addAndDeliver() {
	for range 6 {
		c.exact("XADD", c.key, c.nextID(), c.fields())
		c.last.ms = max(c.last.ms, farFuture) + 1
	}
	nextMillisecond()
	c.exact("XREADGROUP", "GROUP", c.name, c.consumer, "COUNT", oneOf(c.generator, 4, 100), "STREAMS", c.key, ">")
}

func (c group) read() {
	options := c.shuffled(c.maybe(75, "COUNT", c.between(0, 5)), c.maybe(10, "NOACK"), c.maybe(25, "CLAIM", c.minIdle()))
	streams := command("STREAMS", c.key, c.pick(">", ">", ">", ">", "0", c.pendingID()))
	if c.percent(15) {
		streams = readArguments(c.generator, ">", ">", "0")
	}
	nextMillisecond()
	if c.percent(5) {
		c.sendBlocking("XREADGROUP", "GROUP", c.name, c.consumer, "BLOCK", 1, options, streams)
	} else {
		c.send("XREADGROUP", "GROUP", c.name, c.consumer, options, streams)
	}
}

func (c group) nack() {
	c.send("XNACK", c.key, c.name, c.pick("SILENT", "FAIL", "FATAL"), c.idBlock(c.pendingID),
		c.shuffled(c.maybe(25, "RETRYCOUNT", c.between(0, 5)), c.maybe(25, "FORCE")))
}

func (c group) claim() {
	age := oneOf(c.generator, command("IDLE", c.between(0, 2)*hour), command("TIME", longAgo+c.IntN(3)*hour))
	nextMillisecond()
	c.send("XCLAIM", c.key, c.name, c.consumer, c.minIdle(), c.some(3, c.pendingID), c.shuffled(
		c.maybe(60, age), c.maybe(20, "RETRYCOUNT", c.between(0, 5)), c.maybe(25, "FORCE"),
		c.maybe(30, "JUSTID"), c.maybe(10, "LASTID", c.id())))
}

func (c group) autoClaim() {
	nextMillisecond()
	c.send("XAUTOCLAIM", c.key, c.name, c.consumer, c.minIdle(), c.pick(c.bound("-"), c.pendingID()),
		c.shuffled(c.maybe(70, "COUNT", c.between(1, 4)), c.maybe(30, "JUSTID")))
}

// normalizePending loosens the idle time of each record: [ID consumer idle deliveries].
func normalizePending(_ []string, r *reply) {
	each(r, func(record *reply) { loosen(at(record, 2), clockMillis) })
}

// normalizeClaimed loosens the idle time that CLAIM adds to each entry: [ID fields idle deliveries].
// No other integer in the reply comes third.
func normalizeClaimed(args []string, r *reply) {
	loosen(at(r, 2), clockMillis)
	each(r, func(elem *reply) { normalizeClaimed(args, elem) })
}
