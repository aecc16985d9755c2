package consumergroups

import (
	"math"

	"example.org/broker/internal/command"
	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/policy"
	"example.org/broker/streams"
)

// reading is an XREADGROUP at work.
type reading struct {
	streams.Request
	results streams.Results
	// retryAt is when a reader that blocks must look again, or 0.
	retryAt int64
	// cutShort says that a pass has stopped after perStep entries that the reader cannot have.
	cutShort bool
}

// source is one of the streams that it reads.
type source struct {
	key      []byte
	stream   *streams.Stream
	group    *group
	consumer *consumer
	policy   *policy.Policy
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
	for i := range sources {
		r.need(&sources[i])
	}

	answered := r.pass(c, sources, false)
	// A reader that cannot let others have their turn goes on at once. Each pass has a record of its own.
	for !answered && r.cutShort && !c.CanBlock && !c.Replaying() {
		c.RecordSoFar()
		answered = r.pass(c, sources, true)
	}
	switch {
	case answered:
	case r.Blocks:
		if r.cutShort {
			r.retryAt = c.Now()
		}
		return c.Block(keyspace.Wait{
			Keys: r.Keys, Timeout: r.Timeout, Kind: keyspace.Stream, OrLoss: true, Line: r.Group,
			// Each reader that claims has an idle time of its own to wait for, which any change may bring nearer.
			Everyone: r.Claims, RetryAt: r.retryAt,
		})
	case r.cutShort:
		return c.Yield(r.Keys[0])
	default:
		c.Reply.NullArray()
	}
	return nil
}

// pass does what one record of the command stands for, and reports whether it has written a reply.
func (r *reading) pass(c *keyspace.Call, sources []source, again bool) (answered bool) {
	r.results, r.cutShort = streams.NewResults(c.Reply), false
	seen := !c.Retried // a waiter that is tried in vain has done nothing new, and is not worth a record
	for i := range sources {
		src := &sources[i]
		var created bool
		src.consumer, created = src.group.enrol(c, src.key, r.Consumer)
		seen = seen || created || reached(src.consumer.showsUpAt(src.policy), c.Now())
		if src.after == streams.MaxID {
			r.deliver(c, src)
		} else {
			r.repeat(c, src)
			r.Claims = false // for the streams that follow, as in Redis
		}
	}
	if answered = r.results.End(); answered || seen || c.Wrote() {
		for i := range sources {
			sources[i].group.see(c, sources[i].consumer)
		}
	}
	if again {
		c.Record(c.Args...)
	}
	for i := range sources {
		src := &sources[i]
		src.group.followUp(c, src.key, src.stream, src.policy, perStep)
		r.retryAt = keyspace.Earlier(r.retryAt, src.consumer.showsUpAt(src.policy))
	}
	return answered
}

func findSource(c *keyspace.Call, key, groupName, id []byte) (src source, err error) {
	src.key, src.policy = key, c.Policy(key)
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

// deliver hands out the entries that CLAIM finds idle or a policy has ready, and then those that the group has yet to read.
func (r *reading) deliver(c *keyspace.Call, src *source) {
	s, g, w := src.stream, src.group, c.Reply
	if reached(g.pending.timesOutAt(src.policy), c.Now()) {
		g.timeOut(c, src.key, src.policy)
	}
	var idle []claimable
	if r.Claims || src.policy.Retries() && g.pending.mayHaveReady(c.Now()) {
		idle = r.findIdle(c, src)
		defer g.pending.reconsiderReady()
	}
	position, fresh := r.findFresh(c, src)
	if fresh = min(fresh, r.Count-len(idle)); len(idle)+fresh == 0 {
		return
	}
	c.ChangedQuietly()
	if len(idle) > 0 || !r.NoAck {
		g.consumers.edit(src.consumer.seat).active = c.Now()
	}
	r.results.Add(src.key)
	entries := len(idle) + fresh
	if !r.Claims { // with CLAIM, Redis gives such an entry twice
		entries -= leaveToFresh(idle, src, position+fresh)
	}
	w.Array(entries)
	c.CountOut(entries)

	for _, claimed := range idle {
		if claimed.entry != nil {
			r.reply(w, claimed.entry, claimed.idle(c.Now()), claimed.count)
		}
		claimed.owner, claimed.time = src.consumer.seat, c.Now()
		if g.redeliver(&claimed.delivery); r.NoAck && !r.Claims {
			g.pending.removeAll(claimed.id)
		} else {
			g.pending.put(claimed.delivery)
		}
	}

	// Unless the group was set back, none of these entries can be pending already.
	unseen := g.pending.endsBefore(g.progress.Last.Next())
	for at := s.Seek(position); fresh > 0; fresh-- {
		entry := streams.Entry(at.Element())
		at.Next()
		r.reply(w, entry, 0, 0)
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

// leaveToFresh takes the entries away from those claims that are also among the unread ones before a position,
// so that a reply has each once. It returns how many. The claims themselves stand, as they do in a replay.
func leaveToFresh(claims []claimable, src *source, end int) (count int) {
	for i := range claims {
		if id := claims[i].id; src.group.progress.Last.Less(id) && src.stream.After(id) <= end {
			claims[i].entry = nil
			count++
		}
	}
	return count
}

// findFresh returns where the entries begin that the group has yet to read, and how many it may.
func (r *reading) findFresh(c *keyspace.Call, src *source) (position, count int) {
	s, g := src.stream, src.group
	if g.skips == nil {
		position = s.After(g.progress.Last)
		return position, s.Len() - position
	}
	count, done := g.skip(c, s)
	r.cutShort = r.cutShort || !done
	return s.After(g.progress.Last), count
}

// reply writes an entry, and for CLAIM its idle time and its earlier deliveries.
func (r *reading) reply(w *resp.Writer, entry streams.Entry, idle, deliveries int64) {
	if !r.Claims {
		entry.Reply(w)
		return
	}
	w.Array(4)
	entry.ReplyParts(w)
	w.Int64(idle)
	w.Int64(deliveries)
}

type claimable struct {
	delivery
	entry streams.Entry
}

// findIdle returns the pending entries that the reader may take now: with CLAIM those that are idle, and
// else those that are ready. Without a policy, those that were deleted from the stream stay pending, as in Redis.
func (r *reading) findIdle(c *keyspace.Call, src *source) (idle []claimable) {
	// Deliveries to others do not wake a waiter with CLAIM. It looks again when one made now would be idle,
	// though no more than ten times a second.
	const leastPause = 100
	g, now, wait := src.group, c.Now(), max(r.MinIdle, leastPause)
	var unfit []delivery
	for d := range g.pending.longestIdle(now) {
		if !r.Claims && d.owner != nobody {
			break
		}
		if d.idle(now) < r.MinIdle { // unlike XCLAIM, Redis here takes a released entry as idle since 1970
			wait = r.MinIdle - d.idle(now)
			break
		}
		if entry := src.stream.Find(d.id); entry != nil && !d.spent(src.policy) {
			idle = append(idle, claimable{d, entry})
		} else if src.policy.Retries() {
			unfit = append(unfit, d)
		}
		if len(idle) == r.Count || len(unfit) == perStep {
			break
		}
	}
	for _, d := range unfit {
		g.condemn(c, d) // of an entry that is gone, that leaves nothing
	}
	if len(unfit) == perStep {
		r.cutShort = true
	} else if r.Claims {
		r.retryAt = keyspace.Earlier(r.retryAt, now+min(wait, math.MaxInt32))
	}
	return idle
}

// repeat delivers a consumer's own pending entries to it again. Deleted ones come without fields.
func (r *reading) repeat(c *keyspace.Call, src *source) {
	g := src.group
	var few [16]delivery
	history, spent := few[:0], []delivery(nil)
	for d := range g.pending.ownedBy(src.consumer, src.after.Next()) {
		switch {
		case !d.spent(src.policy):
			history = append(history, d)
		case len(spent) < perStep:
			spent = append(spent, d)
		}
		if len(history) == r.Count {
			break
		}
	}
	for _, d := range spent {
		g.condemn(c, d)
	}
	r.results.Add(src.key)
	c.Reply.Array(len(history))
	entries := src.stream.Finder()
	for _, d := range history {
		entry := entries.Find(d.id)
		if entry == nil {
			c.Reply.Array(2)
			d.id.Reply(c.Reply)
			c.Reply.NullArray()
			continue
		}
		entry.Reply(c.Reply)
		c.CountOut(1)
		d.time = c.Now()
		g.redeliver(&d)
		g.pending.put(d)
		c.ChangedQuietly()
	}
}
