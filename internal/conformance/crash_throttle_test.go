package conformance

import (
	"fmt"

	"example.org/broker/internal/brokertest"
)

func init() { workloadMakers["a rate limit"] = func() workload { return &throttleWorkload{} } }

// throttleWorkload takes from an allowance that refills too slowly to matter, so what is left counts the writes.
type throttleWorkload struct {
	writes    progress
	available bool // the server has CL.THROTTLE, which a plain Redis does not
}

const (
	throttleLimit  = 500_000
	throttlePeriod = 3600 // seconds, in which one unit comes back
)

func takeFromThrottle(quantity int) []string {
	return command("CL.THROTTLE", "throttle", throttleLimit-1, 1, throttlePeriod, quantity)
}

func (w *throttleWorkload) prepare(c *brokertest.Conn) {
	w.available = c.Do(takeFromThrottle(0)...).Kind != brokertest.Error
	if w.writes.acked > throttleLimit/2 {
		c.Do("DEL", "throttle")
		w.writes = progress{}
	}
}

func (w *throttleWorkload) workers() []worker {
	if !w.available {
		return nil
	}
	return []worker{func(c *brokertest.Client) error {
		commands := w.writes.batch(func(int) [][]string { return [][]string{takeFromThrottle(1)} })
		return pipeline(c, commands, func(int, reply) { w.writes.acked++ })
	}}
}

func (w *throttleWorkload) verify(c *brokertest.Conn) error {
	if !w.available {
		return nil
	}
	verdict := c.Do(takeFromThrottle(0)...)
	if len(verdict.Elems) != 5 {
		return fmt.Errorf("CL.THROTTLE answers %s", verdict)
	}
	return w.writes.settle(throttleLimit - int(verdict.Elems[2].Int()))
}
