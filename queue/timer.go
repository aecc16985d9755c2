package queue

import (
	"example.org/broker/internal/config"
	"example.org/broker/keyspace"
)

// ringEffort is how many jobs of each kind one ring moves at most. A large one counts as several.
const ringEffort = 256

func effortFor(element []byte) int64 { return 1 + int64(len(element))>>12 }

// alarm is when the list next has timed work, or 0.
func (a *aside) alarm() int64 {
	if a == nil {
		return 0
	}
	at := keyspace.Earlier(keyspace.Earlier(a.leases.nextEnd(), a.delayed.Next()), a.tokens.nextPurge())
	if a.dead != nil {
		at = keyspace.Earlier(at, max(a.nextBurial, 1))
	}
	return at
}

func ring(c *keyspace.Call, key []byte) {
	entry, _ := c.DB.Peek(key)
	a := entry.Object.(*list).aside
	if at := a.alarm(); at == 0 || at > c.Now() {
		return
	}
	// Damage that is met before the first change only puts the work off.
	a.leases.needOver(c.Now(), ringEffort)
	effort := int64(ringEffort)
	a.delayed.NeedDue(c.Now(), func(body []byte) bool {
		effort -= effortFor(parseJob(body).element)
		return effort > 0
	})
	if doTimedWork(c, key, ringEffort) {
		c.Record(wordRing, key, pack(c.Scratch(), ringEffort))
	}
}

func replayRing(c *keyspace.Call) error {
	doTimedWork(c, c.Args[1], unpack(c.Args[2])[0])
	return nil
}

// doTimedWork reports whether there was any. What it does to jobs follows from stored data and the time.
func doTimedWork(c *keyspace.Call, key []byte, effort int64) bool {
	l, _ := keyspace.Edit[*list](c, key)
	if l == nil || l.aside == nil {
		return false
	}
	f := failures{call: c, key: key, list: l}
	retried := f.retryBurials(effort)
	expired := f.expireLeases(effort)
	pushed, returned := l.releaseDue(c, effort)

	a := l.aside
	purged := a.tokens != nil && (a.tokens.nextPurge() <= c.Now() || c.Replaying())
	if purged {
		a.purgeTokens(c.Chunks(), c.Now())
	}

	f.announce()
	report := func(happened bool, event string) {
		if happened {
			c.Changed(key, config.EventList, event)
		}
	}
	report(retried, "qdead")
	report(expired, "qexpired")
	report(returned, "qretry")
	report(pushed, left.pushEvent())
	l.tidy(c, key)
	return retried || expired || pushed || returned || purged
}

func (f *failures) retryBurials(effort int64) bool {
	a := f.list.aside
	if a.dead == nil {
		return false
	}
	if !f.canBury() {
		a.nextBurial = f.call.Now() + burialRetry
		return false
	}
	for effort > 0 && a.dead.Len() > 0 {
		j := parseJob(a.dead.Pop().Body)
		f.bury(j)
		effort -= effortFor(j.element)
	}
	return true
}

func (f *failures) expireLeases(effort int64) (some bool) {
	for ls := f.list.aside.leases; effort > 0 && ls.len() > 0 && ls.nextEnd() <= f.call.Now(); some = true {
		over := ls.first()
		ls.remove(over)
		j := over.job()
		f.handle(j, byPolicy)
		effort -= effortFor(j.element)
	}
	return some
}

// releaseDue reports whether it pushed new jobs, and whether it put back some that had failed.
func (l *list) releaseDue(c *keyspace.Call, effort int64) (pushed, returned bool) {
	for delayed := l.aside.delayed; effort > 0 && delayed.Len() > 0 && delayed.Next() <= c.Now(); {
		j := parseJob(delayed.Pop().Body)
		if j.deliveries > 0 {
			l.putBack(c, j)
			returned = true
		} else {
			l.push(left, j.element)
			l.tally.Pushed-- // it was counted when it came
			pushed = true
		}
		effort -= effortFor(j.element)
	}
	return pushed, returned
}
