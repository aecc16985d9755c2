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

// growthBatch is the most elements in flight while PINGs are timed: too few to be a stall themselves.
const growthBatch = 500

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
		grow := func() error { return t.populate(ctx, growthBatch, fill) }
		rest := func() error { return pause(ctx, t.duration) }
		checkpoint := func() error { return t.server.do("BGREWRITEAOF") }
		// What is gone from memory leaves the disk at the next checkpoint.
		remove := func(args ...string) []func() error {
			return []func() error{func() error { return t.server.do(args...) }, rest, t.server.settle, checkpoint}
		}
		events := []event{
			{"at rest", []func() error{rest}},
			{"growth", []func() error{grow}},
			{"checkpoint", []func() error{checkpoint}},
			{"DEL", remove("DEL", firstKey())},
			{"growth again", []func() error{grow}},
			{"expiry", remove("PEXPIRE", firstKey(), "1")},
		}
		if t.keys > 1 {
			events = append(events[:3], event{"FLUSHALL ASYNC", remove("FLUSHALL", "ASYNC")})
		}
		for _, e := range events {
			if err := t.watch(e); err != nil {
				return err
			}
		}
		return nil
	}}
}

// An event is something that might stall a server.
type event struct {
	title string
	steps []func() error
}

// watch times PINGs from the event's first step until the server has got over its last.
func (t *trial) watch(e event) (err error) {
	r, start := result{title: t.title + ", " + e.title}, time.Now()
	r.ping, err = whileProbing(t.server, func() error {
		for _, step := range e.steps {
			if err := step(); err != nil {
				return err
			}
		}
		return t.server.settle()
	})
	r.elapsed = time.Since(start)
	t.results = append(t.results, r)
	return err
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}
