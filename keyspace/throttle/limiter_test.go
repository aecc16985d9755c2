package throttle

import (
	"math/rand/v2"
	"testing"
	"time"
)

// A bucket that gains a token every interval is the same thing, told the other way round.
func TestLimiterIsATokenBucket(t *testing.T) {
	const ticks = 10 // in an interval
	l := limiter{interval: ticks, limit: 5}
	random := rand.New(rand.NewPCG(1, 0))
	debt, level := time.Duration(0), ticks*l.limit
	for step := range 10_000 {
		pause, quantity := random.Int64N(4*ticks), random.Int64N(l.limit+2)
		debt, level = max(debt-time.Duration(pause), 0), min(level+pause, ticks*l.limit)

		want := verdict{limited: quantity*ticks > level, retryAfter: never}
		if !want.limited {
			level -= quantity * ticks
		} else if quantity <= l.limit {
			want.retryAfter = time.Duration(quantity*ticks - level)
		}
		want.debt = time.Duration(ticks*l.limit - level)
		got := l.take(debt, quantity)
		if debt = got.debt; got != want || l.remaining(debt) != level/ticks {
			t.Fatalf("step %d: got %+v with %d remaining, want %+v with %d", step, got, l.remaining(debt), want, level/ticks)
		}
	}
}
