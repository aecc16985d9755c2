package conformance

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.org/broker/internal/brokertest"
)

var (
	sortedSetKeys    = []string{"zset:a", "zset:b", "zset:c"}
	bigSortedSetKeys = []string{"bigzset:a", "bigzset:b"}
)

func init() {
	normalizers := map[string]normalizer{"ZRANDMEMBER": maskChoice, "ZSCAN": sortScannedScores}
	for name := range strings.FieldsSeq("ZADD ZINCRBY ZSCORE ZMSCORE ZRANK ZREVRANK ZRANGE ZREVRANGE ZRANGEBYSCORE " +
		"ZREVRANGEBYSCORE ZPOPMIN ZPOPMAX BZPOPMIN BZPOPMAX ZMPOP BZMPOP ZUNION ZINTER ZDIFF") {
		normalizers[name] = unsignZeros
	}
	families = append(families, &family{
		name:        "sortedsets",
		keys:        sortedSetKeys,
		step:        smallSortedSetStep,
		blocking:    func(g *generator) []string { return blockingSortedPop(g, sortedSetKeys, "0") },
		normalizers: normalizers,
		dumps: map[string]func(string) []string{
			"zset": func(key string) []string { return command("ZRANGE", key, 0, -1, "WITHSCORES") },
		},
	}, &family{name: "bigsortedsets", keys: bigSortedSetKeys, step: bigSortedSetStep})
}

// unsignZeros hides that Redis keeps the score -0 in its large sets, where the broker stores 0.
func unsignZeros(_ []string, r *reply) {
	if r.Text == "-0" {
		r.Text = "0"
	}
	each(r, func(elem *reply) { unsignZeros(nil, elem) })
}

// maskChoice leaves only the shape of a reply.
func maskChoice(_ []string, r *reply) {
	r.Text = ""
	each(r, func(elem *reply) { maskChoice(nil, elem) })
}

// sortScannedScores is for a scan that ends in one call. How many digits a score gets there depends on
// the set's encoding.
func sortScannedScores(_ []string, r *reply) {
	found := at(r, 1)
	if found == nil {
		return
	}
	var pairs []reply
	for pair := range slices.Chunk(found.Elems, 2) {
		score, err := strconv.ParseFloat(pair[len(pair)-1].Text, 64)
		if score == 0 {
			score = 0 // without its sign
		}
		pairs = append(pairs, reply{Kind: brokertest.Bulk, Text: fmt.Sprint(pair[0], score, err)})
	}
	sortReplies(pairs)
	found.Elems = pairs
}

// sortedSetScale fits the arguments of commands to the set that they are for.
type sortedSetScale struct {
	keys          []string
	length        int
	member, score func() string
}

func smallSortedSetStep(g *generator) {
	score := func() string {
		return g.pick("0", "1", "1", "2", "3", "-1", "-2.5", "0.1", "1e3", "1.5e-7", "inf", "-inf", "+inf", "9007199254740991", "1e300")
	}
	sortedSetCommand(g, g.key(sortedSetKeys), sortedSetScale{sortedSetKeys, 6, g.value, score})
}

// bigSortedSetStep takes sets from packed to thousands of members and back. All scores in the second
// key are equal, unless some other command got there.
func bigSortedSetStep(g *generator) {
	const largest = 4000
	key := g.pick(bigSortedSetKeys...)
	length := int(g.exact("ZCARD", key).Int())
	scale := sortedSetScale{keys: bigSortedSetKeys, length: length, score: func() string { return "7" }}
	scale.member = func() string {
		n := g.IntN(2*length + 300)
		return fmt.Sprint("m", n, filler(n, map[int]int{0: 100, 1: 300, 2: 5000}[n%197]))
	}
	if key == bigSortedSetKeys[0] {
		scale.score = func() string { return fmt.Sprint(oneOf(g, float64(g.between(-50, 50)), g.NormFloat64()*50)) }
	}
	if length < largest && g.percent(8) {
		g.send("ZADD", key, scale.pairs(g, oneOf(g, 20, 100, largest/2)))
	} else {
		sortedSetCommand(g, key, scale)
	}
}

func (s sortedSetScale) pairs(g *generator, most int) (words []string) {
	for range g.between(1, most) {
		words = append(words, s.score(), s.member())
	}
	return words
}

func sortedSetCommand(g *generator, key string, s sortedSetScale) {
	rank := func() int { return g.between(-s.length-2, s.length+2) }
	count := func() int { return g.IntN(oneOf(g, 3, 3, s.length/2+3)) }
	score := func() string { return g.pick("", "", "(") + oneOf(g, s.score(), s.score(), "-inf", "+inf") }
	limit := func() []string { return g.maybe(40, "LIMIT", count()-g.IntN(2), count()-g.IntN(2)) }
	scores := func() []string { return g.maybe(50, "WITHSCORES") }
	ranged := func() []string {
		return oneOf(g, command(rank(), rank(), g.maybe(40, "REV")), command(score(), score(), g.shuffled(command("BYSCORE"), g.maybe(40, "REV"), limit())))
	}
	g.choose([]choice{
		{20, func() { g.send("ZADD", key, s.pairs(g, 4)) }},
		{10, func() {
			g.send("ZADD", key, g.some(3, func() string { return g.pick("NX", "XX", "GT", "LT", "CH", "INCR") }), s.pairs(g, 2))
		}},
		{4, func() { g.send("ZINCRBY", key, s.score(), s.member()) }},
		{5, func() { g.send("ZREM", key, g.some(3, s.member)) }},
		{1, func() { g.send("ZREMRANGEBYRANK", key, rank(), rank()) }},
		{1, func() { g.send("ZREMRANGEBYSCORE", key, score(), score()) }},
		{4, func() { g.send(g.pick("ZPOPMIN", "ZPOPMAX"), key, g.maybe(50, count())) }},
		{2, func() { g.send("ZMPOP", sortedMultiPop(g, s.keys)) }},
		{3, func() { g.sendBlocking(blockingSortedPop(g, s.keys, "0.001")) }},
		{1, func() { g.send("ZCARD", key) }},
		{3, func() { g.send("ZCOUNT", key, score(), score()) }},
		{2, func() { g.send("ZSCORE", key, s.member()) }},
		{2, func() { g.send("ZMSCORE", key, g.some(4, s.member)) }},
		{5, func() { g.send(g.pick("ZRANK", "ZREVRANK"), key, s.member(), g.maybe(40, "WITHSCORE")) }},
		{8, func() { g.send("ZRANGE", key, ranged(), scores()) }},
		{2, func() { g.send("ZRANGESTORE", g.key(sortedSetKeys), key, ranged()) }},
		{2, func() { g.send("ZREVRANGE", key, rank(), rank(), scores()) }},
		{4, func() {
			g.send(g.pick("ZRANGEBYSCORE", "ZREVRANGEBYSCORE"), key, score(), score(), g.shuffled(scores(), limit()))
		}},
		{2, func() { g.exact("ZRANDMEMBER", key, g.maybe(80, rank(), scores())) }},
		{2, func() { g.exact("ZSCAN", key, 0, "COUNT", math.MaxInt32, g.maybe(50, "MATCH", g.pick("*1*", "?"))) }},
		{8, func() { rangeByMember(g, key, s, limit()) }},
		{10, func() { combineSortedSets(g, key, s.keys) }},
	})
}

// rangeByMember does nothing unless all scores are equal, since the outcome is otherwise unspecified.
func rangeByMember(g *generator, key string, s sortedSetScale, limit []string) {
	if g.inMulti {
		return
	}
	first := g.exact("ZRANGE", key, 0, 0).Strings()
	if len(first) > 0 {
		score := g.exact("ZSCORE", key, first[0]).Text
		if g.exact("ZCOUNT", key, score, score).Int() != g.exact("ZCARD", key).Int() {
			return
		}
	}
	bound := func() string { return g.pick("-", "+", "["+s.member(), "["+s.member(), "("+s.member()) }
	g.send(oneOf(g,
		command(g.pick("ZLEXCOUNT", "ZLEXCOUNT", "ZREMRANGEBYLEX"), key, bound(), bound()),
		command(g.pick("ZRANGEBYLEX", "ZREVRANGEBYLEX"), key, bound(), bound(), limit),
		command(oneOf(g, command("ZRANGE"), command("ZRANGESTORE", g.key(sortedSetKeys))), key, bound(), bound(), "BYLEX", g.maybe(40, "REV"), limit)))
}

func combineSortedSets(g *generator, key string, pool []string) {
	keys := command(key, repeat(g.IntN(4), func() string { return oneOf(g, g.pick(pool...), g.pick(pool...), g.anyKey()) }))
	sources := command(len(keys), keys)
	weighed := command(sources, g.shuffled(
		g.maybe(50, "WEIGHTS", repeat(len(keys), func() string { return g.pick("1", "2", "0", "-1", "0.3", "inf") })),
		g.maybe(50, "AGGREGATE", g.pick("SUM", "MIN", "MAX", "COUNT"))))
	g.send(oneOf(g,
		command(g.pick("ZUNION", "ZINTER"), weighed, g.maybe(70, "WITHSCORES")),
		command(g.pick("ZUNIONSTORE", "ZINTERSTORE"), g.key(sortedSetKeys), weighed),
		command("ZDIFF", sources, g.maybe(70, "WITHSCORES")),
		command("ZDIFFSTORE", g.key(sortedSetKeys), sources),
		command("ZINTERCARD", sources, g.maybe(50, "LIMIT", g.IntN(4)))))
}

// sortedMultiPop returns the arguments that ZMPOP and BZMPOP share.
func sortedMultiPop(g *generator, pool []string) []string {
	keys := g.some(3, func() string { return g.key(pool) })
	return command(len(keys), keys, g.pick("MIN", "MAX"), g.maybe(50, "COUNT", g.between(1, 4)))
}

func blockingSortedPop(g *generator, pool []string, timeout string) []string {
	return oneOf(g,
		command(g.pick("BZPOPMIN", "BZPOPMAX"), g.some(3, func() string { return g.key(pool) }), timeout),
		command("BZMPOP", timeout, sortedMultiPop(g, pool)))
}
