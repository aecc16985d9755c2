package bench

import (
	"context"
	"crypto/sha1"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// A drill is a command to repeat. One that uses something up takes turns with another that puts it back,
// so that each finds work for as long as the drill lasts, and the data stays as the next drill needs it.
type drill struct {
	title  string
	steps  [][]string // the words of a template for each command
	traits trait
}

type trait uint8

const (
	writes  trait = 1 << iota
	lenient       // a reply may have a part that is zero, negative or empty
	whole         // its time grows with the key, so that on a large one it runs one at a time
	global        // likewise with the number of keys
	ordered       // {n} must grow, so that one connection does the work of all
)

const (
	// Above these, a key or a database is large.
	manyElements, manyKeys = 1000, 1000

	// relay is a script that runs its arguments as a command.
	relay = "return redis.call(unpack(ARGV))"
)

// read declares a drill, whose title is made of its words in capitals, as in SET-NX+DEL.
func read(commands string, traits ...trait) (d drill) {
	var titles []string
	for step := range strings.SplitSeq(commands, ";") {
		d.steps = append(d.steps, strings.Fields(step))
		capitals := slices.DeleteFunc(strings.Fields(step), func(word string) bool {
			return strings.Trim(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") != ""
		})
		titles = append(titles, strings.Join(capitals, "-"))
	}
	d.title = strings.Join(titles, "+")
	for _, t := range traits {
		d.traits |= t
	}
	return d
}

func write(commands string, traits ...trait) drill { return read(commands, append(traits, writes)...) }

func (d drill) named(title string) drill {
	d.title = title
	return d
}

func (d drill) is(t trait) bool { return d.traits&t != 0 }

// firstKey is what {k} stands for if there is only one key.
func firstKey() string { return string(spot{}.append(nil, 'k')) }

// serial returns a spot's new number, which is greater than that of any element.
func (t *trial) serial() int {
	t.serials++
	return maxKeys + t.serials
}

// runDrill times d, unless the server lacks one of its commands.
func (t *trial) runDrill(ctx context.Context, d drill) error {
	var steps []template
	for _, words := range d.steps {
		if known, err := t.server.has(words[0]); !known {
			return err
		}
		step, err := t.prepare(words)
		if err != nil {
			return err
		}
		steps = append(steps, step)
	}
	connections, depth := t.producers, t.depth
	if d.is(whole) && t.elements > manyElements || d.is(global) && t.keys > manyKeys {
		connections, depth = 1, 1
	} else if d.is(ordered) {
		connections, depth = 1, connections*depth
	}
	t.schedule = newSchedule(t.workload)
	var allowed tolerance
	if d.is(lenient) {
		allowed = zeros
	}
	r, err := t.runDrillers(ctx, connections, depth, allowed, func(i int) source {
		return t.cycle(steps, i, connections)
	})
	if err != nil {
		return fmt.Errorf("%s: %w", d.title, err)
	}
	r.title = d.title
	t.results = append(t.results, r)
	return nil
}

// prepare makes a step's template. It fills in {dump}, which is what DUMP makes of the first key.
func (t *trial) prepare(words []string) (template, error) {
	if t.within == "script" {
		words = append([]string{"EVALSHA", fmt.Sprintf("%x", sha1.Sum([]byte(relay))), "0"}, words...)
	}
	step := newTemplate(words)
	if i := slices.Index(words, "{dump}"); i >= 0 {
		dump, err := t.server.ask("DUMP", firstKey())
		if err != nil {
			return step, err
		}
		step.head[i] = word{encoded: dump}
	}
	return step, nil
}

// cycle is the source of one of several connections, which goes through the steps for one random spot
// after another. Where there are enough spots, each connection has its own, and never finds one half done.
func (t *trial) cycle(steps []template, connection, connections int) source {
	spots, step := t.keys*t.elements, 0
	share := max(spots/connections, 1)
	var at spot
	multi, exec := command("MULTI"), command("EXEC")
	return func(out []byte, more bool) ([]byte, int) {
		if step == 0 {
			if !more {
				return out, 0
			}
			n := (connection + connections*rand.IntN(share)) % spots
			at = spot{n % t.keys, n / t.keys, t.serial()}
		}
		command := &steps[step]
		step = (step + 1) % len(steps)
		if t.within == "multi" {
			return append(command.append(append(out, multi...), &t.ledger.payloads, at), exec...), 3
		}
		return command.append(out, &t.ledger.payloads, at), 1
	}
}
