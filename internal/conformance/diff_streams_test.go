package conformance

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"example.org/broker/internal/brokertest"
)

// longestIdmpDuration, in seconds, keeps idempotent IDs from being forgotten while the test runs.
const longestIdmpDuration = 86400

var streamKeys = []string{"stream:a", "stream:b", "stream:c"}

var streamFamily = family{
	name:        "streams",
	keys:        streamKeys,
	weight:      2,
	step:        streamStep,
	blocking:    func(g *generator) []string { return command("XREAD", "BLOCK", 0, readArguments(g, "$", "$", "+")) },
	normalizers: map[string]normalizer{"XINFO": func(_ []string, r *reply) { normalizeInfo(r) }},
	dumps: map[string]func(string) []string{
		"stream": func(key string) []string { return command("XINFO", "STREAM", key, "FULL", "COUNT", 0) },
	},
}

// stream makes arguments that suit the present state of one stream.
//
// Most IDs lie in the far future. There "*" just counts on from the last ID, so both servers pick the same one.
type stream struct {
	*generator
	key         string
	info        reply // from XINFO STREAM; without fields if there is no stream, or in a transaction
	first, last streamID
}

type streamID struct{ ms, seq uint64 }

func (id streamID) String() string { return fmt.Sprintf("%d-%d", id.ms, id.seq) }

// parseStreamID takes anything that is not an ID as 0-0.
func parseStreamID(text string) (id streamID) {
	ms, seq, _ := strings.Cut(text, "-")
	id.ms, _ = strconv.ParseUint(ms, 10, 64)
	id.seq, _ = strconv.ParseUint(seq, 10, 64)
	return id
}

func inspectStream(g *generator, key string) stream {
	info := g.exact("XINFO", "STREAM", key)
	s := stream{
		generator: g, key: key, info: info,
		first: parseStreamID(info.Field("recorded-first-entry-id").Text),
		last:  parseStreamID(info.Field("last-generated-id").Text),
	}
	if s.last.ms > 2*farFuture && g.percent(10) {
		g.exact("DEL", key) // or a stream that jumped to a huge ID would refuse most commands from then on
		return inspectStream(g, key)
	}
	return s
}

func streamStep(g *generator) {
	s := inspectStream(g, g.key(streamKeys))
	count := g.maybe(50, "COUNT", g.between(0, 6))
	g.choose([]choice{
		{30, s.add},
		{8, s.addIdempotent},
		{3, s.addMany},
		{8, func() { g.send("XRANGE", s.key, s.bound("-"), s.bound("+"), count) }},
		{6, func() { g.send("XREVRANGE", s.key, s.bound("+"), s.bound("-"), count) }},
		{2, func() { g.send("XLEN", s.key) }},
		{6, func() { g.send("XDEL", s.key, g.some(3, s.id)) }},
		{5, func() { g.send("XDELEX", s.key, s.refPolicy(), s.idBlock(s.id)) }},
		{6, func() { g.send("XTRIM", s.key, s.trimming()) }},
		{3, s.setID},
		{2, func() {
			g.send("XCFGSET", s.key, g.shuffled(
				g.maybe(50, "IDMP-DURATION", longestIdmpDuration-g.between(-1, 2)),
				g.maybe(70, "IDMP-MAXSIZE", g.between(0, 4))))
		}},
		{6, func() { g.send("XREAD", count, readArguments(g, "0", "$", "+", s.id(), s.id())) }},
		{1, func() { g.sendBlocking("XREAD", "BLOCK", 1, count, readArguments(g, "$", "+", s.id())) }},
		{3, func() { g.send("XINFO", "STREAM", s.key, "FULL", count) }},
		{1, s.runOutOfIDs},
	})
}

// id returns an ID in or near the stream, which is often that of an entry.
func (s stream) id() string {
	if s.percent(4) {
		// Not the very last ID, which a stream could come to end at. An idempotent XADD that fails there
		// leaves Redis counting its producer until a timer clears it.
		return s.pick("0", "0-0", "0-1", "18446744073709551615", fmt.Sprint(farFuture))
	}
	if s.percent(15) {
		return oneOf(s.generator, s.first, s.last).String()
	}
	low := max(s.first.ms, s.last.ms-min(s.last.ms, oneOf[uint64](s.generator, 3, 200)))
	if s.last.ms == 0 {
		low = farFuture
	}
	return streamID{low + s.Uint64N(max(s.last.ms, low)-low+2), s.Uint64N(3)}.String()
}

// bound returns one end of a range: the open one, or an ID that may be excluded or lack its sequence number.
func (s stream) bound(open string) string {
	return s.pick(open, open, s.id(), s.id(), "("+s.id(), fmt.Sprint(parseStreamID(s.id()).ms))
}

func (s stream) idBlock(next func() string) []string {
	ids := s.some(4, next)
	return command("IDS", len(ids), ids)
}

func (s stream) refPolicy() []string { return s.maybe(70, s.pick("KEEPREF", "DELREF", "ACKED")) }

// nextID returns an ID for a new entry, which now and then is too small.
func (s stream) nextID() string {
	ms := max(s.last.ms, farFuture)
	if s.last.ms < farFuture && s.percent(30) {
		ms = s.last.ms
	}
	return s.pick(fmt.Sprint(ms, "-*"), fmt.Sprint(ms+1, "-*"), fmt.Sprint(ms+1), streamID{ms + 1, 1}.String(),
		streamID{ms, s.last.seq + 1}.String(), streamID{ms, s.last.seq + 1}.String(), s.last.String())
}

// autoID returns "*", once the stream is sure to be ahead of the clock.
func (s stream) autoID() string {
	if s.last.ms < farFuture {
		s.exact("XADD", s.key, farFuture, "ahead", "of time")
	}
	return "*"
}

func (s stream) fields() []string {
	if s.percent(1) {
		return command("large", s.blob(100_000))
	}
	var fields []string
	for range oneOf(s.generator, 1, 1, 2, 3) {
		fields = append(fields, s.pick("f", "f", "g", ""), s.value())
	}
	return fields
}

func (s stream) add() {
	id := s.nextID()
	if s.percent(25) {
		id = s.autoID()
	}
	var trimming []string
	if s.percent(20) {
		trimming = s.trimming()
	}
	s.send("XADD", s.key, s.shuffled(s.maybe(10, "NOMKSTREAM"), trimming), id, s.fields())
}

func (s stream) addIdempotent() {
	producer := s.pick("p", "q")
	option := oneOf(s.generator, command("IDMP", producer, s.pick("i", "j", "k", "l")), command("IDMPAUTO", producer))
	s.send("XADD", s.key, option, s.maybe(10, "MAXLEN", 20), s.autoID(), s.fields())
}

// addMany fills several of Redis's nodes, and at times several of the broker's segments.
func (s stream) addMany() {
	ms, size := max(s.last.ms, farFuture), oneOf(s.generator, 4, 4, 2000)
	for i := range uint64(oneOf(s.generator, 8, 8, 30, 150)) {
		s.exact("XADD", s.key, fmt.Sprint(ms+i/3, "-*"), "f", s.blob(size))
	}
}

// trimming returns the options that XADD and XTRIM share.
func (s stream) trimming() []string {
	length := int(s.info.Field("length").Int())
	strategy, threshold := "MAXLEN", fmt.Sprint(max(0, length-s.IntN(oneOf(s.generator, 4, 15, length+1))))
	if s.percent(35) {
		strategy, threshold = "MINID", s.id()
	}
	precision := s.maybe(70, s.pick("~", "~", "="))
	limit := command("LIMIT", oneOf(s.generator, 0, 1, 3, 7, 20, 100))
	if approximate := len(precision) == 1 && precision[0] == "~"; !s.percent(3) && (!approximate || s.percent(50)) {
		limit = nil
	}
	policy := s.refPolicy()
	if len(policy) == 1 && policy[0] == "DELREF" {
		s.dropDanglingReferences()
	}
	return s.shuffled(command(strategy, precision, threshold, limit), policy)
}

// dropDanglingReferences steers around a fault of Redis: trimming with DELREF leaves the pending records of
// entries that were deleted earlier, which the broker removes. An XAUTOCLAIM that claims nothing drops them first.
func (s stream) dropDanglingReferences() {
	for _, group := range groupNames {
		s.exact("XAUTOCLAIM", s.key, group, consumerNames[0], math.MaxInt64, "-", "COUNT", 100_000, "JUSTID")
	}
}

// setID steers around a fault of Redis: lowering ENTRIESADDED below what a group has read makes its lag negative.
func (s stream) setID() {
	id := s.pick(s.id(), s.last.String(), streamID{s.last.ms + 1, 0}.String())
	maxDeleted := s.maybe(40, "MAXDELETEDID", s.id())
	if s.inMulti || s.percent(50) {
		s.send("XSETID", s.key, id, maxDeleted)
		return
	}
	added := s.info.Field("entries-added").Int() + s.Int64N(4)
	if s.info.Field("groups").Int() == 0 {
		added -= s.Int64N(8)
	}
	s.exact("XSETID", s.key, id, s.shuffled(command("ENTRIESADDED", added), maxDeleted))
}

// runOutOfIDs takes a stream of its own over the end of a millisecond, or of all IDs.
func (s stream) runOutOfIDs() {
	const key = "spare"
	last := streamID{oneOf[uint64](s.generator, farFuture, math.MaxUint64), math.MaxUint64 - s.Uint64N(2)}
	s.exact("DEL", key)
	s.exact("XADD", key, last, "f", "v")
	for range 2 {
		s.exact("XADD", key, s.pick("*", fmt.Sprint(last.ms, "-*")), "f", "v")
	}
	s.exact("XRANGE", key, "("+last.String(), "+")
	s.exact("XREVRANGE", key, last, "-")
	s.exact("XREAD", "STREAMS", key, last)
	s.exact("DEL", key)
}

// readArguments returns the STREAMS clause of XREAD or XREADGROUP.
func readArguments(g *generator, positions ...string) []string {
	keys := g.some(2, func() string { return g.key(streamKeys) })
	return command("STREAMS", keys, repeat(len(keys), func() string { return g.pick(positions...) }))
}

// normalizeInfo walks a reply to any form of XINFO.
func normalizeInfo(r *reply) {
	if len(r.Elems) > 0 && r.Elems[0].Kind != brokertest.Bulk { // a list of groups or consumers
		each(r, normalizeInfo)
		return
	}
	for i := 0; i+1 < len(r.Elems); i += 2 {
		switch value := &r.Elems[i+1]; r.Elems[i].Text {
		case "radix-tree-keys", "radix-tree-nodes":
			loosen(value, unchecked)
		case "seen-time", "idle": // a read that finds nothing moves these, and need not be durable
			loosen(value, unchecked)
		case "active-time", "inactive":
			loosen(value, clockMillis)
		case "lag": // a negative one is a fault of Redis
			if value.Int() < 0 {
				value.Kind = unchecked
			}
		case "pending": // a record ends with its delivery time and count
			each(value, func(record *reply) { loosen(at(record, max(0, len(record.Elems)-2)), clockMillis) })
		case "groups", "consumers":
			each(value, normalizeInfo)
		}
	}
}
