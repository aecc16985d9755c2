package bench

import (
	"context"
	"time"
)

// A driller sends commands from a source, a pipeline's depth at a time, and skims their replies.
type driller struct {
	pipeline
	skimmer
	depth int
	next  source
}

// A source appends the next command, and returns the number of replies that it gets. Unless more is
// set, it only finishes what it has begun, and then returns 0.
type source func(out []byte, more bool) (_ []byte, replies int)

func (d *driller) request(out []byte, now time.Duration) []byte {
	if d.waiting > 0 {
		return out
	}
	for range d.depth {
		var replies int
		if out, replies = d.next(out, d.schedule.due(d.ledger.sent, now) <= now); replies == 0 {
			break
		}
		d.waiting += replies
		d.ledger.sent++
	}
	d.unanswered += d.waiting
	return out
}

func (d *driller) receive(in *scanner, _ time.Duration) error {
	replies, err := d.skim(in)
	d.waiting -= replies
	d.unanswered -= replies
	return err
}

// runDrillers times new connections until the schedule ends.
func (t *trial) runDrillers(ctx context.Context, n, depth int, tolerance tolerance, newSource func(i int) source) (result, error) {
	defer t.loop.hangUp()
	var setup [][]string
	if t.resp3 {
		setup = append(setup, []string{"HELLO", "3"})
	}
	err := t.connect(n, func(i int) client {
		return &driller{pipeline{trial: t}, skimmer{tolerance: tolerance}, depth, newSource(i)}
	}, setup...)
	if err == nil && t.notify {
		err = t.connect(1, func(int) client { return sink{} }, []string{"PSUBSCRIBE", "__keyevent@0__:*"})
	}
	if err != nil {
		return result{}, err
	}
	before, err := t.server.cpu()
	if err != nil {
		return result{}, err
	}
	t.ledger.sent = 0
	r, err := t.measure(func() error {
		return t.drive(ctx, t.allSent, func(now time.Duration) float64 { return t.schedule.elapsed(t.ledger.sent, now) })
	})
	if err != nil {
		return result{}, err
	}
	after, err := t.server.cpu()
	r.count, r.serverCPU = t.ledger.sent, after-before
	return r, err
}
