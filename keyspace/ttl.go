package keyspace

import (
	"bytes"
	"math"

	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
)

// TimeForm is a way to give a deadline.
type TimeForm struct {
	Unit     int64 // in milliseconds
	Relative bool
}

// The forms, named after the options of SET.
var (
	EX   = TimeForm{1000, true}
	PX   = TimeForm{1, true}
	EXAT = TimeForm{1000, false}
	PXAT = TimeForm{1, false}
)

// ParseTimeForm returns the form that an option names, or false if it is another option.
func ParseTimeForm(option []byte) (TimeForm, bool) {
	switch {
	case command.Is(option, "EX"):
		return EX, true
	case command.Is(option, "PX"):
		return PX, true
	case command.Is(option, "EXAT"):
		return EXAT, true
	}
	return PXAT, command.Is(option, "PXAT")
}

// Deadline turns an amount in this form into Unix milliseconds. The command gets its name from Args.
func (f TimeForm) Deadline(c *Call, amount int64) (int64, error) {
	var base int64
	if f.Relative {
		base = c.Now()
	}
	if amount > (math.MaxInt64-base)/f.Unit || amount < math.MinInt64/f.Unit {
		return 0, ErrExpireTime(c)
	}
	return base + amount*f.Unit, nil
}

// ErrExpireTime says that a command's deadline is out of range.
func ErrExpireTime(c *Call) error {
	return command.Errorf("ERR invalid expire time in '%s' command", bytes.ToLower(c.Args[0]))
}

// Conditions is a set of the options that make EXPIRE or HEXPIRE leave a deadline as it is.
type Conditions uint8

const (
	nx Conditions = 1 << iota
	xx
	gt
	lt
)

// Take notes an option, or reports false if it is none of these.
func (when *Conditions) Take(option []byte) bool {
	for bit, name := range [...]string{"NX", "XX", "GT", "LT"} {
		if command.Is(option, name) {
			*when |= 1 << bit
			return true
		}
	}
	return false
}

// Several reports whether there is more than one.
func (when Conditions) Several() bool { return when&(when-1) != 0 }

// Allow reports whether a deadline may change from old, which is 0 for never.
func (when Conditions) Allow(old, deadline int64) bool {
	var unmet Conditions
	switch {
	case old == 0:
		unmet = xx | gt
	case deadline > old:
		unmet = nx | lt
	case deadline < old:
		unmet = nx | gt
	default:
		unmet = nx | gt | lt
	}
	return when&unmet == 0
}

// expire is EXPIRE and its siblings.
func (f TimeForm) expire(c *Call) error {
	var when Conditions
	for _, option := range c.Args[3:] {
		if !when.Take(option) {
			return command.Errorf("ERR Unsupported option %s", command.Excerpt(option, 1024))
		}
	}
	switch {
	case when&nx != 0 && when.Several():
		return command.Error("ERR NX and XX, GT or LT options at the same time are not compatible")
	case when&(gt|lt) == gt|lt:
		return command.Error("ERR GT and LT options at the same time are not compatible")
	}
	amount, err := command.Int(c.Args[2])
	if err != nil {
		return err
	}
	deadline, err := f.Deadline(c, amount)
	if err != nil {
		return err
	}

	key := c.Args[1]
	entry, found := c.DB.Peek(key)
	allowed := found && when.Allow(entry.Deadline, deadline)
	switch {
	case !allowed:
	case deadline <= c.Now():
		c.Remove(key)
	default:
		entry.Deadline = deadline
		c.DB.Put(key, entry)
		c.Changed(key, config.EventGeneric, "expire")
	}
	c.Reply.Flag(allowed)
	return nil
}

// show is TTL and its siblings.
func (f TimeForm) show(c *Call) error {
	entry, found := c.DB.Inspect(c.Args[1])
	switch {
	case !found:
		c.Reply.Int(-2)
	case entry.Deadline == 0:
		c.Reply.Int(-1)
	default:
		ms := entry.Deadline
		if f.Relative {
			ms -= c.Now()
		}
		c.Reply.Int64(int64((uint64(ms) + uint64(f.Unit/2)) / uint64(f.Unit)))
	}
	return nil
}

func persist(c *Call) error {
	key := c.Args[1]
	entry, _ := c.DB.Peek(key)
	expiring := entry.Deadline != 0
	if expiring {
		entry.Deadline = 0
		c.DB.Put(key, entry)
		c.Changed(key, config.EventGeneric, "persist")
	}
	c.Reply.Flag(expiring)
	return nil
}
