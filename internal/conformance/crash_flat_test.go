package conformance

import (
	"fmt"
	"strings"

	"example.org/broker/internal/brokertest"
)

func init() {
	workloadMakers["a growing string"] = func() workload { return &appendWorkload{} }
	workloadMakers["bitmaps, sketches and filters"] = func() workload { return &sketchWorkload{} }
}

// appendWorkload appends to one string, and starts it afresh once it is long.
type appendWorkload struct {
	writes progress
	first  int // the write with which the string begins
}

const appendKey = "flat:log"

func (w *appendWorkload) prepare(c *brokertest.Conn) {
	if c.Do("STRLEN", appendKey).Int() > 8<<20 {
		c.Do("DEL", appendKey)
		w.first = w.writes.acked
	}
}

func (w *appendWorkload) workers() []worker {
	return []worker{func(c *brokertest.Client) error {
		commands := w.writes.batch(func(n int) [][]string { return [][]string{command("APPEND", appendKey, payload(n))} })
		return pipeline(c, commands, func(int, reply) { w.writes.acked++ })
	}}
}

func (w *appendWorkload) verify(c *brokertest.Conn) error {
	n := w.first
	for rest := c.Do("GET", appendKey).Text; rest != ""; n++ {
		var ok bool
		if rest, ok = strings.CutPrefix(rest, payload(n)); !ok {
			return fmt.Errorf("write %d is damaged", n)
		}
	}
	return w.writes.settle(n)
}

// sketchWorkload notes each write's number in a bitmap, a HyperLogLog and a Bloom filter.
type sketchWorkload struct {
	writes  progress
	filters bool // the server has them, which a plain Redis does not
}

const (
	bitmapKey, sketchKey, filterKey = "flat:bitmap", "flat:sketch", "flat:filter"

	bitSpacing = 1001
)

func (w *sketchWorkload) prepare(c *brokertest.Conn) {
	w.filters = c.Do("BF.CARD", filterKey).Kind != brokertest.Error
}

func (w *sketchWorkload) workers() []worker {
	return []worker{func(c *brokertest.Client) error {
		commands := w.writes.batch(func(n int) [][]string {
			commands := [][]string{
				{"MULTI"}, command("SETBIT", bitmapKey, n*bitSpacing, 1), command("PFADD", sketchKey, n), {"PFCOUNT", sketchKey},
			}
			if w.filters {
				commands = append(commands, command("BF.ADD", filterKey, n))
			}
			return append(commands, command("EXEC"))
		})
		return pipeline(c, commands, func(i int, _ reply) {
			if commands[i][0] == "EXEC" {
				w.writes.acked++
			}
		})
	}}
}

// verify builds a sketch and a filter from as many writes as the bitmap has, and expects the same ones.
func (w *sketchWorkload) verify(c *brokertest.Conn) error {
	count := int(c.Do("BITCOUNT", bitmapKey).Int())
	if err := w.writes.settle(count); err != nil || count == 0 {
		return err
	}
	if size := int(c.Do("STRLEN", bitmapKey).Int()); size != (count-1)*bitSpacing/8+1 {
		return fmt.Errorf("the bitmap has %d bytes for %d writes", size, count)
	}
	numbers := make([]string, count)
	for n := range numbers {
		numbers[n] = fmt.Sprint(n)
	}
	const expected = "flat:expected"
	kinds := []struct{ key, add, read string }{{sketchKey, "PFADD", "PFCOUNT"}, {filterKey, "BF.MADD", "BF.DEBUG"}}
	if !w.filters {
		kinds = kinds[:1]
	}
	for _, kind := range kinds {
		c.Do("DEL", expected)
		c.Do(command(kind.add, expected, numbers)...)
		if got, want := c.Do(kind.read, kind.key).String(), c.Do(kind.read, expected).String(); got != want {
			return fmt.Errorf("%s after %d writes gives %s, not %s", kind.read, count, got, want)
		}
	}
	return nil
}
