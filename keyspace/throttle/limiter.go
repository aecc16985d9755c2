package throttle

import "time"

// never is the wait of a request that need not, or cannot, be tried again.
const never = -time.Second

// limiter is the generic cell rate algorithm. Each unit that is taken adds an interval to a debt, which
// time pays off, and a request is refused if the debt would exceed limit intervals.
type limiter struct {
	interval time.Duration
	limit    int64
}

type verdict struct {
	limited    bool
	retryAfter time.Duration
	debt       time.Duration // afterwards
}

func (l limiter) tolerance() time.Duration { return time.Duration(l.limit) * l.interval }

// take asks for a quantity. A negative one gives units back.
func (l limiter) take(debt time.Duration, quantity int64) verdict {
	if quantity > l.limit {
		return verdict{limited: true, retryAfter: never, debt: debt}
	}
	owed := max(debt+time.Duration(max(quantity, -l.limit))*l.interval, 0)
	if excess := owed - l.tolerance(); excess > 0 {
		return verdict{limited: true, retryAfter: excess, debt: debt}
	}
	return verdict{retryAfter: never, debt: owed}
}

func (l limiter) remaining(debt time.Duration) int64 {
	return int64(max(l.tolerance()-debt, 0) / l.interval)
}
