package conformance

import (
	"fmt"

	"example.org/broker/internal/brokertest"
)

func init() {
	workloadMakers["scripts"] = func() workload { return &scriptWorkload{} }
	workloadMakers["libraries"] = func() workload { return &libraryWorkload{} }
}

// scriptWorkload has each run of a script write a counter, a list, and something of its own choice to two
// databases. They all agree unless a script was split, or was run again to recover it.
type scriptWorkload struct{ runs progress }

const (
	scriptRunsKept = 1000
	recordRun      = `
		local choice = math.random(1e9) .. ":" .. redis.call("TIME")[2]
		redis.call("INCR", "script:count")
		redis.call("RPUSH", "script:list", ARGV[1])
		redis.call("LTRIM", "script:list", -ARGV[2], -1)
		redis.call("SET", "script:choice", choice)
		redis.call("SELECT", 2)
		redis.call("SET", "script:choice", choice)
		return 1`
)

func (w *scriptWorkload) prepare(*brokertest.Conn) {}

func (w *scriptWorkload) workers() []worker { return []worker{w.run} }

func (w *scriptWorkload) run(c *brokertest.Client) error {
	commands := w.runs.batch(func(n int) [][]string { return [][]string{command("EVAL", recordRun, 0, payload(n), scriptRunsKept)} })
	return pipeline(c, commands, func(int, reply) { w.runs.acked++ })
}

func (w *scriptWorkload) verify(c *brokertest.Conn) error {
	count := int(c.Do("GET", "script:count").Int())
	if err := w.runs.settle(count); err != nil {
		return err
	}
	list, choice := c.Do("LRANGE", "script:list", "0", "-1").Strings(), c.Do("GET", "script:choice").Text
	copied := c.Do("EVAL", `redis.call("SELECT", 2) return redis.call("GET", "script:choice")`, "0").Text
	if len(list) != min(count, scriptRunsKept) || choice != copied {
		return fmt.Errorf("a script was split: counter %d, list of %d, choices %q and %q", count, len(list), choice, copied)
	}
	return checkRun(list, count)
}

// libraryWorkload replaces a few libraries in turn, each time with one whose function returns the next number.
type libraryWorkload struct{ loads progress }

const libraryCount = 5

func (w *libraryWorkload) prepare(*brokertest.Conn) {}

func (w *libraryWorkload) workers() []worker { return []worker{w.load} }

func (w *libraryWorkload) load(c *brokertest.Client) error {
	commands := w.loads.batch(func(n int) [][]string {
		code := fmt.Sprintf("#!lua name=lib%d\nredis.register_function('loads%[1]d', function() return %d end)", n%libraryCount, n+1)
		return [][]string{command("FUNCTION", "LOAD", "REPLACE", code)}
	})
	return pipeline(c, commands, func(int, reply) { w.loads.acked++ })
}

func (w *libraryWorkload) verify(c *brokertest.Conn) error {
	var loads [libraryCount]int
	latest := 0
	for i := range loads {
		loads[i] = int(c.Do(command("FCALL", fmt.Sprint("loads", i), 0)...).Int())
		latest = max(latest, loads[i])
	}
	for _, n := range loads {
		if n <= latest-libraryCount {
			return fmt.Errorf("the libraries are from different moments: %v", loads)
		}
	}
	return w.loads.settle(latest)
}
