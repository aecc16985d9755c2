package throttle

import (
	"strconv"
	"time"

	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/strings"
)

// century bounds every span of time, so that no sum of a few of them and the present can overflow.
const century = 100 * 365 * 24 * time.Hour

func parse(words [][]byte) (l limiter, quantity int64, err error) {
	numbers := [4]int64{3: 1}
	if len(words) > len(numbers) {
		return l, 0, command.ErrArity("cl.throttle")
	}
	for i, word := range words {
		if numbers[i], err = command.Int(word); err != nil {
			return l, 0, err
		}
	}
	burst, count, period, quantity := numbers[0], numbers[1], numbers[2], numbers[3]
	switch {
	case burst < 0:
		return l, 0, command.Error("ERR max-burst must not be negative")
	case count < 1 || period < 1:
		return l, 0, command.Error("ERR count and period must be positive")
	case period > int64(century/time.Second):
		return l, 0, command.Error("ERR period must not exceed 100 years")
	}
	l = limiter{interval: time.Duration(period) * time.Second / time.Duration(count), limit: burst + 1}
	switch {
	case l.interval == 0:
		return l, 0, command.Error("ERR the rate must not exceed one a nanosecond")
	case burst >= int64(century/l.interval):
		return l, 0, command.Error("ERR max-burst must not take more than 100 years to save up")
	}
	return l, quantity, nil
}

// throttle keeps its state as redis-cell does: in a string, as the Unix time in nanoseconds at which the
// debt is paid. The key expires then.
func throttle(c *keyspace.Call) error {
	l, quantity, err := parse(c.Args[2:])
	if err != nil {
		return err
	}
	key := c.Args[1]
	state, err := strings.Peek(c, key)
	if err != nil {
		return err
	}
	paidAt, err := strings.Int(&state)
	if err != nil {
		return err
	}

	now := c.Now() * int64(time.Millisecond)
	debt := min(time.Duration(max(paidAt, now)-now), century)
	v := l.take(debt, quantity)
	if v.debt != debt {
		text := strconv.AppendInt(c.Scratch(), now+int64(v.debt), 10)
		strings.Put(c, key, text, c.Now()+roundUp(v.debt, time.Millisecond))
		c.Changed(key, config.EventString, "set")
		c.DB.Notify(key, config.EventGeneric, "expire")
	}
	c.Reply.Array(5)
	c.Reply.Flag(v.limited)
	c.Reply.Int64(l.limit)
	c.Reply.Int64(l.remaining(v.debt))
	c.Reply.Int64(roundUp(v.retryAfter, time.Second))
	c.Reply.Int64(roundUp(v.debt, time.Second))
	return nil
}

// roundUp counts whole units, so that nobody who waits that long comes too early.
func roundUp(d, unit time.Duration) int64 {
	if d%unit > 0 {
		d += unit
	}
	return int64(d / unit)
}
