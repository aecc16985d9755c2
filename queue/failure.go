package queue

import (
	"bytes"

	"example.org/broker/internal/config"
	"example.org/broker/keyspace"
)

// byPolicy is in place of a delay that the worker did not choose.
const byPolicy = -1

// burialRetry is how often, in milliseconds, dead letters that are stuck at their source try again.
const burialRetry = 1000

// failures deals with the jobs that fail on one key, in one command or one ring.
type failures struct {
	call *keyspace.Call
	key  []byte
	list *list

	looked  bool   // for the dead-letter key
	deadKey []byte // nil if it cannot take letters
	dead    *list  // nil while there is no such key
	died    bool
	buried  bool
}

// handle takes a job whose lease is gone, and has it wait, makes it ready, or makes it a dead letter.
func (f *failures) handle(j job, delay int64) {
	c, l := f.call, f.list
	p := c.Policy(f.key)
	if delay == byPolicy {
		delay = p.Delay(j.deliveries)
	}
	switch {
	case p.Exhausted(j.deliveries):
		l.tally.DeadLettered++
		if f.died = true; f.canBury() {
			f.bury(j)
		} else {
			setAside(c, &l.aside.dead, c.Now(), nil, j)
			l.aside.nextBurial = c.Now() + burialRetry
			c.DB.Expect(f.key, keyspace.List, l.aside.nextBurial)
		}
	case delay > 0:
		l.delay(c, f.key, c.After(delay), nil, j)
	default:
		l.putBack(c, j)
	}
}

// canBury reports whether the dead-letter key can take letters. Its own MAX-LEN is no obstacle: that is
// for clients, who can be told.
func (f *failures) canBury() bool {
	if !f.looked {
		f.looked = true
		deadKey := f.call.Policy(f.key).DeadLetterKey(f.key)
		if dead, err := keyspace.Edit[*list](f.call, deadKey); err == nil && !leadsTo(f.call, deadKey, f.key) {
			f.deadKey, f.dead = deadKey, dead
		}
	}
	return f.deadKey != nil
}

// leadsTo reports whether policies would pass the dead letters of one key on until they reach another.
func leadsTo(c *keyspace.Call, from, to []byte) bool {
	// The way may end in a circle that lacks the key or, under a pattern such as *, in ever longer default names.
	const maxSteps, maxDefaults = 256, 4
	for step, defaults := 0, 0; step < maxSteps && defaults < maxDefaults; step++ {
		p := c.Policy(from)
		if p.MaxDeliveries == 0 {
			return false
		}
		if from = p.DeadLetterKey(from); bytes.Equal(from, to) {
			return true
		}
		if string(from) != p.DeadLetter {
			defaults++
		}
	}
	return false
}

// bury moves a job to the dead-letter key, once canBury has agreed. A key that a policy names may be
// shared, so there the letter says where it is from.
func (f *failures) bury(j job) {
	if f.buried = true; f.dead == nil {
		f.dead = create(f.call, f.deadKey)
	}
	if string(f.deadKey) == f.call.Policy(f.key).DeadLetter {
		f.dead.pushFrom(f.call, f.key, j.element)
	} else {
		f.dead.push(left, j.element)
	}
}

// announce publishes the events about dead letters. The caller reports its own change to the source.
func (f *failures) announce() {
	if f.died {
		f.call.DB.Notify(f.key, config.EventList, "qdead")
	}
	if f.buried {
		f.dead.changed(f.call, f.deadKey, left.pushEvent())
	}
}
