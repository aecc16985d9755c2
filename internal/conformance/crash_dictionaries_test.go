package conformance

import (
	"fmt"
	"slices"
	"strconv"

	"example.org/broker/internal/brokertest"
)

func init() {
	// The sizes give a dictionary next to its key, one that keeps its order, and a table.
	for _, size := range []int{8, 300, 3000} {
		workloadMakers[fmt.Sprint("hash of ", size)] = func() workload { return &hashWorkload{size: size} }
		workloadMakers[fmt.Sprint("set of ", size)] = func() workload { return &setWorkload{size: size} }
	}
}

// hashWorkload overwrites a ring of fields, and counts the writes in another field of the same command.
// In the larger hashes they have deadlines, and each write adds a field that expires at once.
type hashWorkload struct {
	size   int
	writes progress
}

func (w *hashWorkload) key() string { return fmt.Sprint("hash:", w.size) }

func (w *hashWorkload) timed() bool { return w.size > 100 }

func (w *hashWorkload) prepare(*brokertest.Conn) {}

func (w *hashWorkload) workers() []worker { return []worker{w.write} }

func (w *hashWorkload) write(c *brokertest.Client) error {
	commands := w.writes.batch(func(n int) [][]string {
		pairs := command(n%w.size, payload(n), "count", n+1)
		if !w.timed() {
			return [][]string{command("HSET", w.key(), pairs)}
		}
		return [][]string{
			command("HSETEX", w.key(), "PX", 1, "FIELDS", 1, fmt.Sprint("brief:", n), ""),
			command("HSETEX", w.key(), "PXAT", farFuture+n, "FIELDS", 2, pairs),
		}
	})
	return pipeline(c, commands, func(i int, _ reply) {
		if slices.Contains(commands[i], "count") {
			w.writes.acked++
		}
	})
}

func (w *hashWorkload) verify(c *brokertest.Conn) error {
	count := int(c.Do("HGET", w.key(), "count").Int())
	if err := w.writes.settle(count); err != nil || count == 0 {
		return err
	}
	var fields []string
	for n := max(0, count-w.size); n < count; n++ {
		fields = append(fields, strconv.Itoa(n%w.size))
	}
	for i, deadline := range c.Do(command("HPEXPIRETIME", w.key(), "FIELDS", len(fields), fields)...).Elems {
		if n := count - len(fields) + i; w.timed() && deadline.Int() != int64(farFuture+n) {
			return fmt.Errorf("field %s has the deadline %s, not that of write %d", fields[i], deadline, n)
		}
	}
	// HLEN counts overdue fields, so only an alarm that survived the crash can bring it down.
	if err := brokertest.Poll(func() (bool, error) { return c.Do("HLEN", w.key()).Int() == int64(len(fields)+1), nil }); err != nil {
		return fmt.Errorf("the hash keeps other fields than it should: %w", err)
	}
	return checkRun(c.Do(command("HMGET", w.key(), fields)...).Strings(), count)
}

// setWorkload adds numbered members, and pops one for each once the set is full. A recovery that chose
// again for SPOP would bring back a member that a client was given.
type setWorkload struct {
	size    int
	adds    progress
	members map[string]bool // added, and not seen to be popped
	popping int             // pops that were sent but not answered
}

func (w *setWorkload) key() string { return fmt.Sprint("set:", w.size) }

func (w *setWorkload) prepare(*brokertest.Conn) {
	if w.members == nil {
		w.members = map[string]bool{}
	}
}

func (w *setWorkload) workers() []worker { return []worker{w.write} }

func (w *setWorkload) write(c *brokertest.Client) error {
	commands := w.adds.batch(func(n int) [][]string { return [][]string{command("SADD", w.key(), n)} })
	if w.popping = max(0, len(w.members)+len(commands)-w.size); w.popping > 0 {
		commands = append(commands, command("SPOP", w.key()), command("SPOP", w.key(), w.popping-1))
	}
	return pipeline(c, commands, func(i int, r reply) {
		popped := r.Strings()
		switch r.Kind {
		case brokertest.Integer:
			w.members[commands[i][2]] = true
			w.adds.acked++
		case brokertest.Bulk:
			popped = []string{r.Text}
		}
		for _, member := range popped {
			delete(w.members, member)
			w.popping--
		}
	})
}

func (w *setWorkload) verify(c *brokertest.Conn) error {
	found, missing := map[string]bool{}, len(w.members)
	for _, member := range c.Do("SMEMBERS", w.key()).Strings() {
		found[member] = true
		if n, err := strconv.Atoi(member); w.members[member] {
			missing--
		} else if err != nil || n < w.adds.acked || n >= w.adds.sent {
			return fmt.Errorf("the member %q was popped, or never added", member)
		}
	}
	if missing > w.popping {
		return fmt.Errorf("%d members are gone, but only %d pops were unanswered", missing, w.popping)
	}
	w.members, w.popping, w.adds.acked = found, 0, w.adds.sent
	return nil
}
