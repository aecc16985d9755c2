// Package bench is the "broker bench" subcommand: a load driver for any server
// that speaks RESP, which checks every message that it measures.
//
// A workload (workload.go) connects clients (clients*.go) to a trial. One loop
// drives them all, a schedule says when they may send, and a ledger numbers each
// message and ticks it off on delivery. The driver has to outrun the server on
// a single core, so nothing on a message's path allocates or reads the clock.
//
// A comparison (comparison.go) starts servers in turn and plays workloads on them.
// The other forms of the command are comparisons with workloads of their own. Those
// of a survey (survey.go) run the drills of families.go, which are templates of
// commands, and only skim the replies.
package bench

import (
	"context"
	"fmt"
	"io"

	"example.org/broker/internal/exit"
	"example.org/broker/internal/progress"
)

const measureIntro = `Usage:
  broker bench [flags] [workload...]           measure a running server
  broker bench compare [flags] [workload...]   start the broker, Redis and Valkey in turn
  broker bench commands [flags] [name...]      compare them on every command
  broker bench conditions [flags] [name...]    and on a few commands under many conditions
  broker bench latency [flags] [workload...]   time their deliveries at fixed rates
  broker bench stalls [flags] [case...]        time their longest pauses
  broker bench memory [flags] [case...]        weigh their data and connections
  broker bench restart [flags] [backlog...]    time their first answer after kill -9

Loads any server that speaks the Redis protocol, and fails unless every message
arrives intact and exactly once. A rate is what was delivered over the time until
the last delivery. Keys are named bench:<random>:* and are removed afterwards; no
other key is touched. So it is with the policies that --policies sets.

Latency runs from send to delivery. At full speed that is mostly time spent in the
queue, so compare latencies with --rate, which counts from when each message should
have been sent. A PUBLISH is one message, and so is a SET with its GET.

The load runs on one thread. When it is near 100% busy, it may be the limit.

Examples:
  broker bench queue fanout --ping
  broker bench queue-single --rate 20k --duration 10s
  broker bench backlog --bytes 5GB
  broker bench leases queue --policies 1000
`

// A form is one way to run the subcommand.
type form func(ctx context.Context, args []string, stdout, stderr io.Writer) error

// Main runs the subcommand with the arguments that follow "bench", and returns
// its exit code. Results go to stdout, progress and errors to stderr.
func Main(args []string, stdout, stderr io.Writer) int {
	name, run := "broker bench", measure
	forms := map[string]form{
		"compare": compare, "commands": surveyCommands, "conditions": surveyConditions,
		"latency": latency, "stalls": stalls, "memory": memory, "restart": restart,
	}
	if len(args) > 0 && forms[args[0]] != nil {
		name, run, args = name+" "+args[0], forms[args[0]], args[1:]
	}
	return exit.Run(name, stderr, exit.Interrupted, func(ctx context.Context) error { return run(ctx, args, stdout, stderr) })
}

// measure runs each workload once against a server that is already up.
func measure(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	o := newOptions()
	addr := o.String("addr", "127.0.0.1:6379", "the server's host:port, or the path of its Unix socket")
	workloads, err := o.parse(args, measureIntro, stdout)
	if err != nil {
		return err
	}
	for _, w := range workloads {
		update, finish := progress.Show(stderr, w.title)
		results, err := runTrial(ctx, w, target{addr: *addr, timeout: o.timeout}, update)
		finish()
		if err != nil {
			return fmt.Errorf("%s: %w", w.title, err)
		}
		for _, r := range results {
			fmt.Fprintln(stdout, r)
		}
	}
	return nil
}
