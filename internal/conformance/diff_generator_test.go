package conformance

import (
	"math/rand/v2"
	"slices"
	"strings"
)

// generator makes the random choices of one seed. They may depend on replies, but never on the clock,
// so that a seed always sends the same commands.
type generator struct {
	*pair
	*rand.Rand
	families []*family // each as many times as its weight
	focus    *family   // gets most steps for a while, so that its keys reach deep states
	inMulti  bool      // commands are only queued: their replies tell nothing, and they cannot block
	nested   bool      // a compound step is running
}

// step runs one step of a random family.
func (g *generator) step() {
	if g.focus == nil || g.percent(1) {
		g.focus = oneOf(g, g.families...)
	}
	f := g.focus
	if g.percent(35) {
		f = oneOf(g, g.families...)
	}
	if !f.compound {
		f.step(g)
		return
	}
	g.nested = true
	f.step(g)
	g.nested = false
}

// innerStep runs one step of a family that is not compound, if any is chosen.
func (g *generator) innerStep() {
	if f := oneOf(g, g.families...); !f.compound {
		f.step(g)
	}
}

// send runs a command on the main connection, now and then with a mistake in it.
func (g *generator) send(parts ...any) {
	args := command(parts...)
	if g.percent(8) {
		if mangled := g.mangle(args); !overflowsRedisIndex(mangled) {
			args = mangled
		}
	}
	g.exact(args)
}

// exact runs a command on the main connection as it is.
func (g *generator) exact(parts ...any) reply { return g.on(mainConn, parts...) }

// sendBlocking runs a command with a short time-out. A mistake could make it endless, except in a transaction.
func (g *generator) sendBlocking(parts ...any) {
	if g.inMulti {
		g.send(parts...)
	} else {
		g.exact(parts...)
	}
}

// Neither list has a small positive number or an option that would make the outcome depend on the clock.
var (
	badValues = []string{
		"", "x", "0", "-1", "-0", "+1", "01", " 1", "1.5", "1e3", "1-x", "-", "+", "$", ">", "(",
		"9223372036854775807", "9223372036854775808", "-9223372036854775808", "18446744073709551616",
	}
	strayOptions = []string{"BOGUS", "COUNT", "XX", "LEFT", "LIMIT", "MAXLEN", "FORCE", "IDS", "KEEPREF", "STREAMS"}
)

// mangle makes one mistake in a command. It leaves the first argument, mostly the key, in place or cuts it off.
func (g *generator) mangle(args []string) []string {
	const fixed = 2
	if len(args) <= fixed {
		return oneOf(g, args[:1], command(args, g.pick(strayOptions...)))
	}
	i := g.between(fixed, len(args)-1)
	switch g.IntN(8) {
	case 0:
		return args[:g.between(1, len(args)-1)]
	case 1:
		return command(args[:i], args[i+1:])
	case 2:
		return command(args[:i+1], args[i:])
	case 3:
		return command(args[:i+1], g.pick(strayOptions...), args[i+1:])
	case 4: // not a mistake, if it is an option
		return command(args[:i], strings.ToLower(args[i]), args[i+1:])
	}
	return command(args[:i], g.pick(badValues...), args[i+1:])
}

// choice is something to do, and how often relative to the other choices.
type choice struct {
	weight int
	do     func()
}

func (g *generator) choose(choices []choice) {
	total := 0
	for _, c := range choices {
		total += c.weight
	}
	n := g.IntN(total)
	for _, c := range choices {
		if n -= c.weight; n < 0 {
			c.do()
			return
		}
	}
}

func oneOf[T any](g *generator, values ...T) T { return values[g.IntN(len(values))] }

func (g *generator) pick(words ...string) string { return oneOf(g, words...) }
func (g *generator) percent(chance int) bool     { return g.IntN(100) < chance }
func (g *generator) between(low, high int) int   { return low + g.IntN(high-low+1) }

// maybe returns the parts with the given chance in percent, and otherwise nothing.
func (g *generator) maybe(chance int, parts ...any) []string {
	if !g.percent(chance) {
		return nil
	}
	return command(parts...)
}

// some returns between one and most results of next.
func (g *generator) some(most int, next func() string) []string {
	return repeat(g.between(1, most), next)
}

func repeat(count int, next func() string) []string {
	words := make([]string, count)
	for i := range words {
		words[i] = next()
	}
	return words
}

// shuffled returns the options in a random order.
func (g *generator) shuffled(options ...[]string) []string {
	g.Shuffle(len(options), func(i, j int) { options[i], options[j] = options[j], options[i] })
	return slices.Concat(options...)
}

// key returns one of keys or, now and then, one that may hold another type.
func (g *generator) key(keys []string) string {
	if g.percent(4) {
		return g.anyKey()
	}
	return g.pick(keys...)
}

func (g *generator) anyKey() string { return g.pick(allKeys(g.families)...) }

func allKeys(families []*family) []string {
	keys := []string{"spare"}
	for _, f := range families {
		keys = append(keys, f.keys...)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// value returns one of a few short values, so that equal ones are common.
func (g *generator) value() string {
	return g.pick("a", "b", "c", "d", "", "0", "-7", "007", "12345678901", "\x00\r\n\xff", "some longer text")
}

// blob returns a value of up to most bytes that is unlikely to equal any other.
func (g *generator) blob(most int) string { return filler(g.Int(), g.between(0, most)) }
