package bench

import (
	"context"
	"io"
	"time"
)

const stallsIntro = `Usage:
  broker bench stalls [flags] [case...]

Times a PING about every millisecond, on the servers of "broker bench compare": at rest,
while the data grows, during a checkpoint (on Redis, a rewrite of its log), and while the
key is deleted or expires. Each lasts until the server is at rest again. On a machine with
few cores, a PING also waits for a turn on one of them.
`

// These are the most elements in flight: while PINGs are timed, too few to be a stall themselves.
const growthBatch, bulkBatch = 500, 10_000

var stallCases = []workload{
	stallCase("keys", "10M strings", dimensions{keys: 10e6, elements: 1}, "MSET ... {k} {v}"),
	stallCase("hash", "a hash of 10M fields", dimensions{keys: 1, elements: 10e6}, "HSET {k} ... {e} {v}"),
	stallCase("set", "a set of 10M members", dimensions{keys: 1, elements: 10e6}, "SADD {k} ... {e}"),
	stallCase("sorted-set", "a sorted set likewise", dimensions{keys: 1, elements: 10e6}, "ZADD {k} ... {i} {e}"),
	stallCase("list", "a list of 10M elements", dimensions{keys: 1, elements: 10e6}, "RPUSH {k} ... {v}"),
	stallCase("stream", "a stream of 10M entries", dimensions{keys: 1, elements: 10e6}, "XADD {k} * f {v}"),
}

func stalls(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	return runCases(ctx, args, stallsIntro, stallCases, pingColumns, stdout, stderr)
}

func stallCase(title, summary string, d dimensions, fill string) workload {
	d.size = smallValue
	return workload{title: title, summary: summary, dimensions: d, play: func(ctx context.Context, t *trial) error {
		do := func(args ...string) step { return func() error { return t.server.do(args...) } }
		grow := func() error { return t.populate(ctx, growthBatch, fill) }
		refill := func() error { return t.populate(ctx, bulkBatch, fill) }
		rest := func() error { return pause(ctx, t.duration) }
		settle, checkpoint := t.server.settle, do("BGREWRITEAOF")
		// What is gone from memory leaves the disk at the next checkpoint.
		removal := func(name string, args ...string) step { return t.watch(name, do(args...), rest, settle, checkpoint) }

		start := inTurn(t.watch("at rest", rest), t.watch("growth", grow), t.watch("checkpoint", checkpoint))
		if t.keys > 1 {
			return inTurn(start, removal("FLUSHALL ASYNC", "FLUSHALL", "ASYNC"))()
		}
		return inTurn(start, removal("DEL", "DEL", firstKey()), refill, settle, removal("expiry", "PEXPIRE", firstKey(), "1"))()
	}}
}

type step = func() error

// inTurn makes one step of several, which ends at the first that fails.
func inTurn(steps ...step) step {
	return func() error {
		for _, step := range steps {
			if err := step(); err != nil {
				return err
			}
		}
		return nil
	}
}

// watch makes a step that times PINGs from the first of these until the server has got over the last.
func (t *trial) watch(name string, steps ...step) step {
	return func() error {
		start := time.Now()
		ping, err := whileProbing(t.server, inTurn(append(steps, t.server.settle)...))
		t.results = append(t.results, result{title: t.title + ", " + name, elapsed: time.Since(start), ping: ping})
		return err
	}
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return context.Cause(ctx)
}
