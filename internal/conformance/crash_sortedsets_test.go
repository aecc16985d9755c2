package conformance

import (
	"fmt"
	"slices"

	"example.org/broker/internal/brokertest"
)

func init() {
	for name, size := range map[string]int{"packed": 5, "medium": 100, "large": 3000} {
		workloadMakers[name+" sorted set"] = func() workload { return &sortedSetWorkload{key: "board:" + name, size: size} }
	}
}

// sortedSetWorkload keeps the latest writes in a sorted set, each scored by its number.
type sortedSetWorkload struct {
	key    string
	size   int
	writes progress
}

func (w *sortedSetWorkload) prepare(*brokertest.Conn) {}

func (w *sortedSetWorkload) workers() []worker { return []worker{w.write} }

func (w *sortedSetWorkload) write(c *brokertest.Client) error {
	// An increment that is replayed twice, or not at all, leaves a wrong score.
	commands := w.writes.batch(func(n int) [][]string {
		return [][]string{command("ZINCRBY", w.key, n, payload(n)), command("ZREMRANGEBYSCORE", w.key, "-inf", n-w.size)}
	})
	return pipeline(c, commands, func(_ int, r reply) {
		if r.Kind == brokertest.Bulk {
			w.writes.acked++
		}
	})
}

func (w *sortedSetWorkload) verify(c *brokertest.Conn) error {
	var members []string
	end := 0
	for pair := range slices.Chunk(c.Do("ZRANGE", w.key, "0", "-1", "WITHSCORES").Strings(), 2) {
		n, err := payloadNumber(pair[0])
		if err != nil {
			return err
		}
		if pair[1] != fmt.Sprint(n) {
			return fmt.Errorf("write %d has the score %s", n, pair[1])
		}
		members, end = append(members, pair[0]), n+1
	}
	if len(members) < min(end, w.size) || len(members) > w.size+1 {
		return fmt.Errorf("%d members are left of %d writes", len(members), end)
	}
	if end > 0 && c.Do("ZSCORE", w.key, payload(end-1)).Text != fmt.Sprint(end-1) {
		return fmt.Errorf("write %d is not found by its member", end-1)
	}
	if err := w.writes.settle(end); err != nil {
		return err
	}
	c.Do(command("ZREMRANGEBYSCORE", w.key, "-inf", end-1-w.size)...) // the kill may have come before it
	return checkRun(members, end)
}
