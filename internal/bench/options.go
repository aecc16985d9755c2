package bench

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"example.org/broker/internal/exit"
)

const (
	maxPayload  = 16 << 20
	maxKeys     = 100_000_000
	maxClients  = 50_000
	maxPolicies = 10_000
	maxDepth    = 100_000
)

// options are the flags that the forms of the command share.
type options struct {
	*pflag.FlagSet
	defaults  []string // the workloads to run if none is named
	overrides dimensions
	duration  time.Duration
	timeout   time.Duration
	rate      int
	probe     bool
	policies  int
}

func newOptions() *options {
	o := &options{FlagSet: pflag.NewFlagSet("bench", pflag.ContinueOnError)}
	for _, w := range catalogue {
		if !w.extra {
			o.defaults = append(o.defaults, w.title)
		}
	}
	o.SortFlags = false
	o.SetOutput(io.Discard)
	return o
}

// parse declares the flags of workloads after the caller's own, reads args and returns the workloads to run.
func (o *options) parse(args []string, intro string, stdout io.Writer) ([]workload, error) {
	d := &o.overrides
	o.DurationVarP(&o.duration, "duration", "d", 3*time.Second, "how long to send for; what is left is then drained")
	o.Var(counts(&o.rate, math.MaxInt32), "rate", "offer this many messages a second, not as many as the server takes")
	o.BoolVar(&o.probe, "ping", false, "time a PING every millisecond on a connection of its own")
	o.Var(sizes(&d.size, labelSize, maxPayload), "size", "payload size, such as 100 or 4KB")
	o.Var(counts(&d.depth, maxDepth), "depth", "commands in a pipeline, and COUNT in a stream read")
	o.Var(counts(&d.producers, maxClients), "producers", "clients that send (a backlog always has one)")
	o.Var(counts(&d.consumers, maxClients), "consumers", "consumers or subscribers (a backlog always has one)")
	o.Var(counts(&d.keys, maxKeys), "keys", "keys for set-get, patterns for patterns")
	o.Var(sizes(&d.backlog, 1, math.MaxInt/2), "bytes", "size of a backlog, such as 5GB")
	o.Var(counts(&d.delayed, maxKeys), "delayed", "jobs that wait in delays, such as 5M")
	o.Var(counts(&o.policies, maxPolicies), "policies", "set this many policies first, on a server that has them")

	const heading = "\nWorkloads (a star marks those that run unless some are named; payloads are 100 random bytes unless stated):\n"
	if err := o.read(args, intro+heading+describe(catalogue, o.defaults...), stdout); err != nil {
		return nil, err
	}
	return o.workloads()
}

// read declares the last flag and reads args. For --help it writes to stdout and returns pflag.ErrHelp.
func (o *options) read(args []string, help string, stdout io.Writer) error {
	o.DurationVar(&o.timeout, "timeout", 30*time.Second, "fail when the server is silent for this long")
	switch err := o.Parse(args); {
	case errors.Is(err, pflag.ErrHelp):
		fmt.Fprintf(stdout, "%s\nFlags:\n%s", help, o.FlagUsages())
		return err
	case err != nil:
		return exit.Usagef("%w", err)
	case o.duration <= 0 || o.timeout <= 0:
		return exit.Usagef("--duration and --timeout must be positive")
	}
	return nil
}

// describe lists workloads for --help.
func describe(workloads []workload, starred ...string) (text string) {
	for _, w := range workloads {
		if slices.Contains(starred, w.title) {
			w.title += " *"
		}
		text += fmt.Sprintf("  %-17s%s\n", w.title, w.summary)
	}
	return text
}

func (o *options) workloads() ([]workload, error) {
	names := o.Args()
	if len(names) == 0 {
		names = o.defaults
	}
	var chosen []workload
	for _, name := range names {
		i := slices.IndexFunc(catalogue, func(w workload) bool { return w.title == name })
		if i < 0 {
			return nil, exit.Usagef("unknown workload %q", name)
		}
		chosen = append(chosen, catalogue[i])
	}
	for i := range chosen {
		w := &chosen[i]
		w.duration, w.rate, w.probe, w.policies = o.duration, o.rate, o.probe, o.policies
		w.override(o.overrides)
	}
	return chosen, nil
}

func (d *dimensions) override(with dimensions) {
	set := func(dimension *int, value int) {
		if *dimension != 0 && value != 0 {
			*dimension = value
		}
	}
	set(&d.producers, with.producers)
	set(&d.consumers, with.consumers)
	set(&d.depth, with.depth)
	set(&d.size, with.size)
	set(&d.keys, with.keys)
	set(&d.backlog, with.backlog)
	set(&d.delayed, with.delayed)
}

// pick returns the items that go by any of the names, or all if there are no names.
func pick[T any](items []T, names []string, kind string, goesBy func(T, string) bool) ([]T, error) {
	for _, name := range names {
		if !slices.ContainsFunc(items, func(item T) bool { return goesBy(item, name) }) {
			return nil, exit.Usagef("unknown %s %q", kind, name)
		}
	}
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool {
		return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return goesBy(item, name) })
	}), nil
}
