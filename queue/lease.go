package queue

import (
	"math/rand/v2"
	"time"

	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
	"example.org/broker/storage/chain"
)

// leaseRequest is a QLEASE.
type leaseRequest struct {
	timeout         time.Duration
	duration, count int64
	keys            [][]byte
}

func parseLeaseRequest(c *keyspace.Call) (r leaseRequest, err error) {
	if r.timeout, err = command.Seconds(c.Args[1], c.Now()); err != nil {
		return r, err
	}
	if r.duration, err = parseDuration(c, c.Args[2]); err != nil {
		return r, err
	}
	keys, err := command.IntAtLeast(c.Args[3], 1, command.Error("ERR numkeys should be greater than 0"))
	if err != nil {
		return r, err
	}
	rest := c.Args[4:]
	if keys > int64(len(rest)) {
		return r, command.ErrSyntax
	}
	r.keys = rest[:keys]
	r.count, err = parseCount(rest[keys:], 1)
	return r, err
}

// parseCount reads options that are either nothing or "COUNT n".
func parseCount(options [][]byte, otherwise int64) (int64, error) {
	switch {
	case len(options) == 0:
		return otherwise, nil
	case len(options) == 2 && command.Is(options[0], "COUNT"):
		return command.IntAtLeast(options[1], 1, command.Error("ERR count should be greater than 0"))
	}
	return 0, command.ErrSyntax
}

// qlease takes all that it can from one key before it turns to the next.
func qlease(c *keyspace.Call) error {
	r, err := parseLeaseRequest(c)
	if err != nil {
		return err
	}
	start, leased := c.Reply.Mark(), int64(0)
	for _, key := range r.keys {
		l, err := editReady(c, key)
		if err != nil && leased == 0 {
			return err
		}
		if l == nil {
			continue
		}
		count, nonce := min(r.count-leased, int64(l.Len())), rand.Int64()
		if leased == 0 && (count == r.count || len(r.keys) == 1) { // the usual case, in which the length is known
			c.Reply.Array(int(count))
			l.lease(c, key, count, r.duration, nonce)
			return nil
		}
		l.lease(c, key, count, r.duration, nonce)
		if leased += count; leased == r.count {
			break
		}
	}
	if leased == 0 {
		return waitForList(c, r.keys, r.timeout)
	}
	c.Reply.EndArray(start, int(leased))
	return nil
}

func replayLease(c *keyspace.Call) error {
	key, numbers := c.Args[1], unpack(c.Args[2])
	l, _ := editReady(c, key)
	if l == nil || int64(l.Len()) < numbers[0] {
		return errRecord
	}
	l.lease(c, key, numbers[0], numbers[1], numbers[2])
	return nil
}

// lease hands out the rightmost jobs, and writes a reply for each.
func (l *list) lease(c *keyspace.Call, key []byte, count, duration, nonce int64) {
	end, last := c.After(duration), l.Len()-1
	l.Need(l.Len()-int(count), int(count))
	c.ChangedQuietly()
	a := l.needAside()
	if a.leases == nil {
		a.leases = &leases{regular: chain.New(c.Chunks(), numberSize)}
	}
	if first := a.leases.nextEnd(); first == 0 || end < first {
		c.DB.Expect(key, keyspace.List, end)
	}
	for i := range int(count) {
		j := l.job(last - i)
		if j.deliveries++; j.deliveries > 1 {
			l.tally.Redelivered++
		}
		receipt := a.leases.grant(c, j, nonce, end)
		c.Reply.Array(4)
		c.Reply.Bulk(key)
		c.Reply.Bulk(append(c.Scratch(), receipt[:]...))
		c.Reply.Bulk(j.element)
		c.Reply.Int64(j.deliveries)
	}
	l.cut(right, int(count))
	c.CountOut(int(count))
	l.changed(c, key, "qlease")
	c.Record(wordLease, key, pack(c.Scratch(), count, duration, nonce))
}

// findLease returns the lease that a receipt is for, if any. l may be nil.
func (l *list) findLease(c *keyspace.Call, receipt []byte) leaseAt {
	if l == nil || l.aside == nil {
		return leaseAt{}
	}
	return l.aside.leases.find(receipt, c.Now())
}

func qack(c *keyspace.Call) error {
	key, settled := c.Args[1], 0
	l, err := keyspace.Edit[*list](c, key)
	if err != nil {
		return err
	}
	for _, receipt := range c.Args[2:] {
		if found := l.findLease(c, receipt); found.lease != nil {
			l.aside.leases.remove(found)
			settled++
		}
	}
	if settled > 0 {
		l.changed(c, key, "qack")
	}
	c.Reply.Int(settled)
	return nil
}

func qnack(c *keyspace.Call) (err error) {
	delay := int64(byPolicy)
	switch options := c.Args[3:]; {
	case len(options) == 2 && command.Is(options[0], "DELAY"):
		if delay, err = c.ParseDelay(options[1]); err != nil {
			return err
		}
	case len(options) > 0:
		return command.ErrSyntax
	}
	return withLease(c, "qnack", func(l *list, found leaseAt) {
		l.aside.leases.remove(found)
		f := failures{call: c, key: c.Args[1], list: l}
		f.handle(found.job(), delay)
		f.announce()
	})
}

func qextend(c *keyspace.Call) error {
	duration, err := parseDuration(c, c.Args[3])
	if err != nil {
		return err
	}
	return withLease(c, "qextend", func(l *list, found leaseAt) {
		end := c.After(duration)
		l.aside.leases.extend(c.Chunks(), found, end)
		c.DB.Expect(c.Args[1], keyspace.List, end)
	})
}

// withLease changes the lease that a command's key and receipt name, and answers whether there is one.
func withLease(c *keyspace.Call, event string, change func(l *list, found leaseAt)) error {
	l, err := keyspace.Edit[*list](c, c.Args[1])
	if err != nil {
		return err
	}
	found := l.findLease(c, c.Args[2])
	if found.lease != nil {
		change(l, found)
		l.changed(c, c.Args[1], event)
	}
	c.Reply.Flag(found.lease != nil)
	return nil
}
