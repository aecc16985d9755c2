package bench

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"slices"
)

const (
	// namespace starts the name of every key and channel that a trial uses.
	namespace = "bench"

	// idLength gives 40 random bits. A longer ID would be a noticeable share of
	// each small message on the wire.
	idLength = 8

	// deleteBatch is the number of keys in one DEL.
	deleteBatch = 1000
)

// A trial is one run of one workload against one server.
type trial struct {
	workload
	server   target
	id       string
	litter   iter.Seq[string] // the keys that the trial may have made
	progress func(share float64)

	loop       loop
	schedule   schedule
	ledger     ledger
	unanswered int // messages and acknowledgements that the server has yet to confirm
	serials    int // numbers that templates have used
	results    []result
}

// runTrial plays w against server, and returns a result for each of its phases.
func runTrial(ctx context.Context, w workload, server target, progress func(share float64)) ([]result, error) {
	t := &trial{
		workload: w,
		server:   server,
		id:       rand.Text()[:idLength],
		progress: progress,
		loop:     loop{buffer: make([]byte, readSize+w.size)},
		schedule: newSchedule(w),
		ledger:   ledger{payloads: newPayloads(w.size), audience: 1},
	}
	removePolicies, err := t.setPolicies()
	if err == nil {
		err = w.play(ctx, t)
	}
	t.loop.hangUp()
	err = errors.Join(err, removePolicies())
	// A server that was never reached holds no keys to warn about.
	if left := t.removeKeys(); left != nil && (err == nil || t.ledger.sent > 0) {
		err = errors.Join(err, fmt.Errorf("keys named %s may remain: %w", t.name("*"), left))
	}
	return t.results, err
}

// name returns a name that nobody else uses.
func (t *trial) name(suffix string) string {
	return namespace + ":" + t.id + ":" + suffix
}

// key names the trial's one key, which will be removed at the end.
func (t *trial) key(suffix string) string {
	key := t.name(suffix)
	t.litter = slices.Values([]string{key})
	return key
}

func (t *trial) removeKeys() error {
	if t.litter == nil || t.server.process != nil {
		return nil
	}
	c, err := t.server.dial()
	if err != nil {
		return err
	}
	defer c.Close()
	del := []string{"DEL"}
	for key := range t.litter {
		if len(del) > deleteBatch {
			if err := c.do(del...); err != nil {
				return err
			}
			del = del[:1]
		}
		del = append(del, key)
	}
	return c.do(del...)
}

// connect adds n clients to the loop, each on a connection that has run the
// setup commands.
func (t *trial) connect(n int, newClient func(i int) client, setup ...[]string) error {
	// A PING shows that the server has accepted the connection, before the clock starts.
	setup = append([][]string{{"PING"}}, setup...)
	for i := range n {
		if err := t.server.open(&t.loop, newClient(i), setup); err != nil {
			return err
		}
	}
	return nil
}
