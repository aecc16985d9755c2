package conformance

import (
	"fmt"

	"example.org/broker/internal/brokertest"
)

// stringWorkload overwrites a ring of keys, each with a deadline, and follows every SET with an INCR.
type stringWorkload struct{ writes progress }

const (
	ringSize    = 500
	ringCounter = "ring:count"
)

func ringKey(n int) string { return fmt.Sprint("ring:", n%ringSize) }

func (w *stringWorkload) prepare(*brokertest.Conn) {}

func (w *stringWorkload) workers() []worker { return []worker{w.write} }

func (w *stringWorkload) write(c *brokertest.Client) error {
	commands := w.writes.batch(func(n int) [][]string {
		return [][]string{command("SET", ringKey(n), payload(n), "PXAT", farFuture+n), command("INCR", ringCounter)}
	})
	return pipeline(c, commands, func(_ int, r reply) {
		if r.Kind == brokertest.Integer {
			w.writes.acked++
		}
	})
}

func (w *stringWorkload) verify(c *brokertest.Conn) error {
	count := int(c.Do("GET", ringCounter).Int())
	if err := w.writes.settle(count); err != nil {
		return err
	}
	end := count
	if c.Do("GET", ringKey(count)).Text == payload(count) {
		end++ // the kill fell between a SET and its INCR
	}
	var values []string
	for n := max(0, end-ringSize); n < end; n++ {
		values = append(values, c.Do("GET", ringKey(n)).Text)
		if deadline := c.Do("PEXPIRETIME", ringKey(n)).Int(); deadline != int64(farFuture+n) {
			return fmt.Errorf("%s has the deadline %d, not that of write %d", ringKey(n), deadline, n)
		}
	}
	return checkRun(values, end)
}
