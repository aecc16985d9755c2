package bench

import (
	"context"
	"io"
	"slices"

	"example.org/broker/internal/exit"
)

const latencyIntro = `Usage:
  broker bench latency [flags] [workload...]

Times messages from send to delivery on the servers of "broker bench compare", at two fixed
rates: 1,000 a second, and half of what synced Redis takes at most, which is measured first.
The time counts from when a message should have been sent. By default the workloads are
queue, groups and fanout.
`

// idleRate leaves a server asleep between one message and the next.
const idleRate = 1000

func latency(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	c, o := comparison{rounds: 3, log: stderr}, newOptions()
	o.defaults = []string{"queue", "groups", "fanout"}
	workloads, err := c.parse(o, args, latencyIntro, []string{subject, baseline}, stdout)
	if err != nil {
		return err
	}
	redis := c.find(baseline)
	switch {
	case redis < 0 || o.rate > 0:
		return exit.Usagef("Redis sets the rate: for one of your own, use broker bench compare --rate")
	case slices.ContainsFunc(workloads, func(w workload) bool { return w.backlog > 0 || w.delayed > 0 }):
		return exit.Usagef("the backlogs and delays have no latency to compare")
	}

	var paced []workload
	for _, w := range workloads {
		top, err := c.turn(ctx, w, c.contenders[redis], w.title+" on redis, at full speed")
		if err != nil {
			return err
		}
		for _, rate := range []float64{idleRate, float64(top[0].messages) / top[0].elapsed.Seconds() / 2} {
			at := w
			at.title, at.rate = w.title+" at "+formatCount(rate)+"/s", max(int(rate), 1)
			paced = append(paced, at)
		}
	}
	board, err := c.runAll(ctx, paced)
	printTable(stdout, board.details(slices.Concat(latencyColumns, costColumns)))
	return err
}
