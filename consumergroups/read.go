package consumergroups

import (
	"math"

	"example.org/broker/internal/command"
	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
	"example.org/broker/streams"
)

// reading is an XREADGROUP at work.
type reading struct {
	streams.Request
	results streams.Results
	// claimableAt is when an entry may next become idle enough for CLAIM, or 0.
	claimableAt int64
}

// source is one of the streams that it reads.
type source struct {
	key      []byte
	stream   *streams.Stream
	group    *group
	consumer *consumer
	after    streams.ID // in the consumer's history; MaxID asks for new entries instead
}

func xreadgroup(c *keyspace.Call) error {
	var r reading
	if err := r.Parse(c, true); err != nil {
		return err
	}
	var few [2]source
	sources := few[:0]
	for i, key := range r.Keys {
		src, err := findSource(c, key, r.Group, r.IDs[i])
		if err != nil {
			return err
		}
		sources = append(sources, src)
	}

	r.results = streams.NewResults(c.Reply)
	seen := !c.Retried // a waiter that is tried in vain has done nothing new, and is not worth a record
	for i := range sources {
		src := &sources[i]
		var created bool
		src.consumer, created = src.group.enrol(c, src.key, r.Consumer)
		seen = seen || created
		if src.after == streams.MaxID {
			r.deliver(c, src)
		} else {
			r.repeat(c, src)
			r.Claims = false // for the streams that follow, as in Redis
		}
	}
	answered := r.results.End()
	if answered || seen {
		for _, src := range sources {
			src.group.see(c, src.consumer)
		}
	}
	switch {
	case answered:
	case r.Blocks:
		return c.Block(keyspace.Wait{
			Keys: r.Keys, Timeout: r.Timeout, Kind: keyspace.Stream, OrLoss: true, Line: r.Group,
			// Each reader that claims has an idle time of its own to wait for, which any change may bring nearer.
			Everyone: r.Claims, RetryAt: r.claimableAt,
		})
	default:
		c.Reply.NullArray()
	}
	return nil
}

func findSource(c *keyspace.Call, key, groupName, id []byte) (src source, err error) {
	src.key = key
	if src.stream, err = editStream(c, key); err != nil {
		return src, err
	}
	if src.group = groupsOf(src.stream).edit(groupName); src.group == nil {
		return src, errNoKeyOrGroup(key, groupName, " in XREADGROUP with GROUP option")
	}
	switch string(id) {
	case ">":
		src.after = streams.MaxID
	case "$", "+":
		err = command.Errorf("ERR The %[1]s ID is meaningless in the context of XREADGROUP: you want to read the history of "+
			"this consumer by specifying a proper ID, or use the > ID to get new messages. "+
			"The %[1]s ID would just return an empty result set.", id)
	default:
		src.after, err = streams.ParseID(id)
	}
	return src, err
}

// deliver hands out the entries that CLAIM finds idle, and then those that the group has yet to read.
func (r *reading) deliver(c *keyspace.Call, src *source) {
	s, g, w := src.stream, src.group, c.Reply
	var idle []claimable
	if r.Claims {
		idle = r.findIdle(src, c.Now())
	}
	position := s.After(g.progress.Last)
	fresh := min(s.Len()-position, r.Count-len(idle))
	if len(idle)+fresh == 0 {
		return
	}
	c.ChangedQuietly()
	if len(idle) > 0 || !r.NoAck {
		g.consumers.edit(src.consumer.seat).active = c.Now()
	}
	r.results.Add(src.key)
	w.Array(len(idle) + fresh)

	for _, claimed := range idle {
		replyClaimed(w, claimed.entry, claimed.idle(c.Now()), claimed.count)
		claimed.owner, claimed.time = src.consumer.seat, c.Now()
		claimed.again()
		g.pending.put(claimed.delivery)
	}

	// Unless the group was set back, none of these entries can be pending already.
	unseen := g.pending.endsBefore(g.progress.Last.Next())
	for at := s.Seek(position); fresh > 0; fresh-- {
		entry := streams.Entry(at.Element())
		at.Next()
		if r.Claims {
			replyClaimed(w, entry, 0, 0)
		} else {
			entry.Reply(w)
		}
		d := delivery{id: entry.ID(), owner: src.consumer.seat, time: c.Now(), count: 1}
		s.Advance(&g.progress, d.id)
		switch {
		case r.NoAck:
		case unseen:
			g.pending.append(&d)
		default:
			g.pending.put(d)
		}
	}
}

// replyClaimed writes an entry as CLAIM has it: with its idle time and its earlier deliveries.
func replyClaimed(w *resp.Writer, entry streams.Entry, idle, deliveries int64) {
	w.Array(4)
	entry.ReplyParts(w)
	w.Int64(idle)
	w.Int64(deliveries)
}

type claimable struct {
	delivery
	entry streams.Entry
}

// findIdle returns the entries that CLAIM may take now, and notes when to look again. Those that were
// deleted from the stream stay pending, as in Redis.
func (r *reading) findIdle(src *source, now int64) (idle []claimable) {
	// Deliveries to others do not wake a waiter. It looks again when one made now would be idle, though
	// no more than ten times a second.
	const leastPause = 100
	wait := max(r.MinIdle, leastPause)
	for d := range src.group.pending.longestIdle() {
		if d.idle(now) < r.MinIdle { // unlike XCLAIM, Redis here takes a released entry as idle since 1970
			wait = r.MinIdle - d.idle(now)
			break
		}
		if entry := src.stream.Find(d.id); entry != nil {
			if idle = append(idle, claimable{d, entry}); len(idle) == r.Count {
				break
			}
		}
	}
	if at := now + min(wait, math.MaxInt32); r.claimableAt == 0 || at < r.claimableAt {
		r.claimableAt = at
	}
	return idle
}

// repeat delivers a consumer's own pending entries to it again. Deleted ones come without fields.
func (r *reading) repeat(c *keyspace.Call, src *source) {
	history := take(src.group.pending.ownedBy(src.consumer, src.after.Next()), r.Count)
	r.results.Add(src.key)
	c.Reply.Array(len(history))
	for _, d := range history {
		entry := src.stream.Find(d.id)
		if entry == nil {
			c.Reply.Array(2)
			d.id.Reply(c.Reply)
			c.Reply.NullArray()
			continue
		}
		entry.Reply(c.Reply)
		d.time = c.Now()
		d.again()
		src.group.pending.put(d)
		c.ChangedQuietly()
	}
}
