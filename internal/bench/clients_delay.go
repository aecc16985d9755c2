package bench

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/tidwall/redcon"

	"example.org/broker/internal/histogram"
)

const (
	// dueRate is about how many jobs come due in a second, unless --rate says otherwise.
	dueRate = 10_000

	// leastDelay lets a job reach the server before it is due.
	leastDelay = 100 * time.Millisecond

	overdueAfter = 5 * time.Second
)

// playDelays piles up delayed jobs in random order of their times, and then keeps that many waiting while
// it measures how late they come out. That goes by this machine's clock, which must agree with the server's.
func playDelays(ctx context.Context, t *trial) error {
	list := t.key("list")
	t.schedule, t.ledger.punctual = schedule{count: math.MaxUint64, deadline: never}, true
	if err := t.addPoppers(list); err != nil {
		return err
	}
	spread := time.Duration(t.delayed) * time.Second / time.Duration(cmp.Or(t.rate, dueRate))
	err := t.connect(t.producers, func(int) client {
		return &delayer{producer{pipeline{trial: t}, array(5, "QPUSH", list) + bulkHeader(t.size), stringReply}, spread}
	})
	if err != nil {
		return err
	}

	var filled result
	var before uint64 // deliveries during the filling
	r, err := t.measure(func() error {
		share := func(time.Duration) float64 { return min(float64(t.ledger.missing())/float64(t.delayed), 1) }
		cpu := ownCPU()
		if err := t.drive(ctx, func(now time.Duration) bool { return share(now) == 1 }, share); err != nil {
			return err
		}
		filled = result{title: t.title + " fill", unit: t.unit, count: t.ledger.sent, elapsed: t.loop.now(), driverCPU: ownCPU() - cpu}
		t.ledger.latency = histogram.Histogram{}
		before = t.ledger.delivered
		return t.drive(ctx, func(now time.Duration) bool {
			if now < filled.elapsed+t.duration || t.ledger.delivered == before {
				return false
			}
			t.schedule.stop()
			return t.allSent(now)
		}, share)
	})
	if err != nil {
		return err
	}
	r.title, r.count, r.latency = t.title+" lateness", t.ledger.delivered-before, summarize(&t.ledger.latency)
	r.elapsed, r.driverCPU = r.elapsed-filled.elapsed, r.driverCPU-filled.driverCPU
	t.results = append(t.results, filled, r)
	if t.ledger.owes(t.loop.now() - overdueAfter) {
		return fmt.Errorf("a job was %w, or is more than %v late", errLost, overdueAfter)
	}
	return nil
}

// A delayer pushes jobs for random times, while fewer than the workload's number wait. The ledger takes
// each as sent at its time.
type delayer struct {
	producer
	spread time.Duration
}

func (d *delayer) request(out []byte, now time.Duration) []byte {
	if d.ledger.missing() >= uint64(d.delayed) {
		return out
	}
	epoch := time.Duration(d.loop.epoch.UnixNano())
	return d.fill(out, now, func(out []byte, _ time.Duration) []byte {
		at := (epoch + now + leastDelay + rand.N(d.spread+1)).Truncate(time.Millisecond)
		out = d.ledger.issue(append(out, d.head...), at-epoch)
		out = append(out, crlf+"$2"+crlf+"AT"+crlf...)
		return redcon.AppendBulk(out, strconv.AppendInt(make([]byte, 0, 20), at.Milliseconds(), 10))
	})
}
