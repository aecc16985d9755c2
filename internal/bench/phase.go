package bench

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// tick is how often a phase looks up from the load, to report progress and
	// to notice an interrupt.
	tick = 100 * time.Millisecond

	// afterglow is how long consumers stay after the last delivery, to catch a
	// duplicate of it.
	afterglow = 20 * time.Millisecond
)

// A result is the measurement of one phase.
type result struct {
	title     string
	unit      string
	count     uint64 // of units
	messages  uint64 // sent, each of which may make many units
	elapsed   time.Duration
	latency   percentiles // from send to delivery; zero for a backlog, where it means nothing
	ping      percentiles // zero without the probe
	memory    footprint
	driverCPU time.Duration
	serverCPU time.Duration // known only for a server that we started
}

func (r result) rate() float64 { return float64(r.count) / r.elapsed.Seconds() }

// exchange sends and delivers at once. Each delivery counts as weight units.
func (t *trial) exchange(ctx context.Context, weight uint64) error {
	r, err := t.measure(func() error {
		return t.drive(ctx, t.allDelivered, func(now time.Duration) float64 {
			return t.schedule.elapsed(t.ledger.sent, now)
		})
	})
	if err != nil {
		return err
	}
	r.count, r.elapsed, r.latency = t.ledger.delivered*weight, t.ledger.lastDelivery, summarize(&t.ledger.latency)
	r.messages = t.ledger.sent
	t.results = append(t.results, r)
	return t.linger()
}

// fill is the first half of a backlog: every message is sent and confirmed.
func (t *trial) fill(ctx context.Context) error {
	defer t.loop.hangUp()
	return t.backlogPhase("fill", func() error {
		return t.drive(ctx, t.allSent, func(now time.Duration) float64 {
			return t.schedule.elapsed(t.ledger.sent, now) / 2
		})
	})
}

// drain is the second half: every message is delivered, and then release is called.
func (t *trial) drain(ctx context.Context, release func() error) error {
	err := t.backlogPhase("drain", func() error {
		err := t.drive(ctx, t.allDelivered, func(time.Duration) float64 {
			return (1 + float64(t.ledger.delivered)/float64(t.ledger.sent)) / 2
		})
		if err != nil {
			return err
		}
		return release()
	})
	if err != nil {
		return err
	}
	return t.linger()
}

func (t *trial) backlogPhase(name string, work func() error) error {
	r, err := t.measure(work)
	r.title, r.count = t.title+" "+name, t.ledger.sent
	t.results = append(t.results, r)
	return err
}

func (t *trial) allSent(now time.Duration) bool {
	return t.unanswered == 0 && t.schedule.due(t.ledger.sent, now) == never
}

func (t *trial) allDelivered(now time.Duration) bool {
	return t.allSent(now) && t.ledger.missing() == 0
}

// measure restarts the clock and times work.
func (t *trial) measure(work func() error) (r result, err error) {
	timed := func() error {
		cpu := ownCPU()
		t.loop.epoch, t.loop.lastActive = time.Now(), 0
		err := work()
		r.title, r.unit, r.elapsed, r.driverCPU = t.title, t.unit, t.loop.now(), ownCPU()-cpu
		return err
	}
	if t.probe {
		r.ping, err = whileProbing(t.server, timed)
	} else {
		err = timed()
	}
	return r, err
}

// drive runs the loop until done.
func (t *trial) drive(ctx context.Context, done func(now time.Duration) bool, share func(now time.Duration) float64) error {
	defer sharpenTimers()()
	nextTick := tick
	// The first round is at zero, so that even the shortest run sends something.
	for now := time.Duration(0); !done(now); now = t.loop.now() {
		if now >= nextTick {
			nextTick = now + tick
			t.progress(share(now))
			if ctx.Err() != nil {
				// A command still in flight could make a key again after its removal.
				t.schedule.stop()
				done = t.allSent
			}
		}
		if err := t.loop.offer(now); err != nil {
			return err
		}
		wake := nextTick
		if due := t.schedule.due(t.ledger.sent, now); due > now {
			wake = min(wake, due)
		}
		if err := t.loop.serve(max(wake-t.loop.now(), 0)); err != nil {
			return err
		}
		// Only after a look at the sockets, since it may be the driver that has stood still.
		if now-t.loop.lastActive > t.server.timeout && !t.idle() {
			return t.explainSilence()
		}
	}
	return context.Cause(ctx)
}

func (t *trial) idle() bool { return t.unanswered == 0 && t.ledger.missing() == 0 }

func (t *trial) explainSilence() error {
	if t.unanswered > 0 {
		return fmt.Errorf("the server left %d commands unanswered for %v", t.unanswered, t.server.timeout)
	}
	missing := t.ledger.missing()
	return fmt.Errorf("%d of %d deliveries were %w: nothing came for %v",
		missing, missing+t.ledger.delivered, errLost, t.server.timeout)
}

func (t *trial) linger() error {
	for end := t.loop.now() + afterglow; t.loop.now() < end; {
		if err := t.loop.serve(afterglow); err != nil {
			return err
		}
	}
	return nil
}

// ownCPU returns the processor time that this process has used, the kernel's share included.
func ownCPU() time.Duration {
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &usage) // fails only on bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
