package consumergroups

import (
	"encoding/binary"
	"math"
	"strconv"

	"example.org/broker/keyspace"
	"example.org/broker/keyspace/policy"
	"example.org/broker/streams"
)

// Under a policy that retries, a delivery that fails is released, as by XNACK FAIL, and its turn says what
// it waits for. So the index by time has all that is to be done in order, and nothing is ever scanned:
//
//	byTime: [ ready | resting, by the end of their back-off | condemned | owned, by time of delivery ]
//
//	           time-out, XNACK                back-off ends             XREADGROUP
//	owned ──────────────────────▶ resting ──────────────────▶ ready ───────────────▶ owned
//	  └─ the last, or XNACK FATAL ─▶ condemned ─▶ the dead-letter key (deadletters.go)
const (
	resting   = 1 << 63 // plus the Unix time in milliseconds at which that ends
	condemned = math.MaxUint64
)

// perStep bounds the deliveries that one pass of a read times out, and those that it passes over. A replay
// must do the same, so it is part of the format.
const perStep = 256

// due is when a released delivery can go out again.
func (d *delivery) due() int64 {
	if d.turn < resting {
		return 0
	}
	return int64(d.turn - resting)
}

// withheld reports whether a policy keeps an entry from being claimed. Only a claim that asks for no idle
// time cuts a back-off short.
func (d *delivery) withheld(minIdle, now int64) bool {
	return d.turn == condemned || minIdle > 0 && d.due() > now
}

// spent reports whether an entry must not be delivered again.
func (d *delivery) spent(p *policy.Policy) bool {
	return p.Exhausted(d.count) || d.count == math.MaxInt64 && p.Retries()
}

// outlook spares looking at a pending list that has nothing due. It is not stored, and no outcome depends
// on it: its times are never too late, and the zero value has the list looked at.
type outlook struct {
	oldest  int64 // of the deliveries that have an owner
	readyAt int64 // of the first that is released
	woken   bool  // the readers have been told of that
	buryAt  int64 // when to try the dead-letter key
}

func (o *outlook) note(d *delivery) {
	switch {
	case d.owner != nobody:
		o.oldest = min(o.oldest, d.time)
	case d.turn == condemned:
		o.buryAt = 0
	case d.due() < o.readyAt:
		o.readyAt, o.woken = d.due(), false
	}
}

// waiting is the number of deliveries that are ready or resting.
func (p *pendingList) waiting() int { return p.released - p.condemned }

// mayHaveReady reports false if no released delivery is due.
func (p *pendingList) mayHaveReady(now int64) bool { return p.waiting() > 0 && p.readyAt <= now }

// reconsiderReady makes readyAt exact. All that is released must be indexed.
func (p *pendingList) reconsiderReady() {
	at := int64(keyspace.MaxTime)
	if p.waiting() > 0 {
		first := delivery{turn: turnInTimeKey(p.byTime.At(0))}
		at = first.due()
	}
	p.readyAt, p.woken = at, false
}

// timesOutAt is a time before which no delivery times out, or 0 for never. The millisecond of a delivery
// was partly over, and does not count.
func (p *pendingList) timesOutAt(under *policy.Policy) int64 {
	if under.AckWait == 0 || p.len() == p.released {
		return 0
	}
	return p.oldest + under.AckWait + 1
}

func reached(at, now int64) bool { return at != 0 && at <= now }

// timeOut fails a slice of the deliveries that are not acknowledged in time, and returns their IDs.
func (g *group) timeOut(c *keyspace.Call, key []byte, under *policy.Policy) (ids []streams.ID) {
	p := &g.pending
	p.indexAllBut(0)
	oldest := int64(keyspace.MaxTime)
	for at := p.byTime.Seek(p.released); at.Valid(); at.Next() {
		time := int64(binary.BigEndian.Uint64(at.Element()) - 1)
		if len(ids) == perStep || c.Now()-time <= under.AckWait {
			oldest = min(oldest, time)
			break
		}
		ids = append(ids, idInTimeKey(at.Element()))
	}
	g.fail(c, key, ids)
	p.oldest = oldest
	return ids
}

// fail is XNACK FAIL.
func (g *group) fail(c *keyspace.Call, key []byte, ids []streams.ID) {
	failure := release{ids: ids, count: -1}
	failure.apply(c, key, nil, g)
}

// condemn makes a dead letter of a delivery.
func (g *group) condemn(c *keyspace.Call, d delivery) {
	g.pending.put(delivery{id: d.id, owner: nobody, count: d.count, turn: condemned})
	c.ChangedQuietly()
}

// redeliver counts one more delivery of a pending entry.
func (g *group) redeliver(d *delivery) {
	d.again()
	g.redeliveries++
}

// followUp ends a command that may have given a group timed work, or condemned entries. Up to so many of
// those leave in the same batch.
func (g *group) followUp(c *keyspace.Call, key []byte, s *streams.Stream, under *policy.Policy, most int) {
	if !under.Retries() && under.ConsumerIdle == 0 {
		return
	}
	if reached(g.pending.buriesAt(), c.Now()) && c.Leading() {
		c.RecordSoFar()
		g.bury(c, key, s, most)
	}
	if p := &g.pending; p.woken && p.readyAt > c.Now() { // the clock was set back
		p.woken = false
	}
	streams.Expect(c, key, g.alarm(under))
}

// recordIDs records some words and then IDs, if there are any.
func recordIDs(c *keyspace.Call, ids []streams.ID, words ...[]byte) {
	if len(ids) == 0 {
		return
	}
	for _, id := range ids {
		words = append(words, id.Text())
	}
	c.Record(words...)
}

// recordTimeOuts is for those of a timer. A reader's happen again when its command is replayed.
func (g *group) recordTimeOuts(c *keyspace.Call, key []byte, ids []streams.ID) {
	recordIDs(c, ids, []byte("XNACK"), key, []byte(g.name), []byte("FAIL"), []byte("IDS"), strconv.AppendInt(nil, int64(len(ids)), 10))
}
