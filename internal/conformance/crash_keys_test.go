package conformance

import (
	"fmt"
	"slices"

	"example.org/broker/internal/brokertest"
)

func init() { workloadMakers["copying and sorting"] = func() workload { return &sortWorkload{} } }

// sortWorkload keeps the last numbers in a list, and after each one stores them sorted and copies that.
type sortWorkload struct{ writes progress }

const sortedWindow = 150

func (w *sortWorkload) prepare(*brokertest.Conn) {}

func (w *sortWorkload) workers() []worker { return []worker{w.write} }

func (w *sortWorkload) write(c *brokertest.Client) error {
	commands := w.writes.batch(func(n int) [][]string {
		return [][]string{
			{"MULTI"}, command("LPUSH", "sorted:source", n), command("LTRIM", "sorted:source", 0, sortedWindow-1),
			{"SORT", "sorted:source", "STORE", "sorted:list"}, {"COPY", "sorted:list", "sorted:copy", "REPLACE"}, {"EXEC"},
		}
	})
	return pipeline(c, commands, func(_ int, r reply) {
		if r.Kind == brokertest.Array {
			w.writes.acked++
		}
	})
}

func (w *sortWorkload) verify(c *brokertest.Conn) error {
	count := 0
	if last := c.Do("LINDEX", "sorted:source", "0"); last.Kind == brokertest.Bulk {
		count = int(last.Int()) + 1
	}
	if err := w.writes.settle(count); err != nil {
		return err
	}
	var want []string
	for n := max(0, count-sortedWindow); n < count; n++ {
		want = append(want, fmt.Sprint(n))
	}
	for _, key := range []string{"sorted:list", "sorted:copy"} {
		if got := c.Do("LRANGE", key, "0", "-1").Strings(); !slices.Equal(got, want) {
			return fmt.Errorf("%s holds %v after %d writes", key, got, count)
		}
	}
	return nil
}
