package consumergroups

import (
	"bytes"

	"example.org/broker/keyspace"
	"example.org/broker/streams"
)

// A condemned entry stays pending until the dead-letter key has taken it. Whether that can happen is
// decided live, so the journal gets the XADD and then a recordBuried, in one batch.

// stuckPause is the milliseconds after which a dead-letter key that refused is tried again.
const stuckPause = 1000

// buriesAt is when to move dead letters, or 0 if there are none.
func (p *pendingList) buriesAt() int64 {
	if p.condemned == 0 {
		return 0
	}
	return max(p.buryAt, 1)
}

// firstCondemned returns the one with the least ID. The list must be ready to be changed.
func (p *pendingList) firstCondemned() delivery {
	p.indexAllBut(0)
	return p.inTimeKey(p.byTime.At(p.waiting()))
}

// bury moves up to so many condemned entries to the dead-letter key. It returns its work; see ringBudget.
func (g *group) bury(c *keyspace.Call, key []byte, s *streams.Stream, most int) (work int) {
	p, name := &g.pending, []byte(g.name)
	usual := c.Policy(key).DeadLetterKey(key)
	var buried, dropped []streams.ID
	size := 0
	for p.condemned > 0 && len(buried)+len(dropped) < most && size < streams.SliceBytes {
		d := p.firstCondemned()
		letter, to := streams.Letter{Origin: key, Group: name, ID: d.id, Deliveries: d.count}, []byte(nil)
		if entry := s.Find(d.id); entry != nil { // or else it was deleted, and there is nothing to keep
			letter.Fields, size = entry.AppendFields(nil), size+len(entry)
			to = destination(c, s, &letter, usual)
		}
		if to != nil && letter.Post(c, to) != nil {
			p.buryAt = c.Now() + stuckPause
			break
		}
		if to == nil {
			dropped = append(dropped, d.id)
		} else {
			buried = append(buried, d.id)
		}
		p.removeAll(d.id)
	}
	recordIDs(c, dropped, []byte("XACK"), key, name)
	recordIDs(c, buried, []byte(recordBuried), key, name)
	if g.deadLetters += int64(len(buried)); len(buried) > 0 {
		streams.Announce(c, key, "xdeadletter")
	}
	return len(buried) + len(dropped) + size>>10
}

// destination returns the key for a letter, or nil if it is to stay where it is. That is so for an entry
// which is a dead letter already, unless its key's own pattern sends it to one that it has not been in.
func destination(c *keyspace.Call, s *streams.Stream, letter *streams.Letter, usual []byte) []byte {
	earlier, again := streams.ParseLetter(letter.Fields)
	if !again || !s.HoldsDeadLetters() {
		return usual
	}
	onward := []byte(c.DB.OwnPolicy(letter.Origin).DeadLetter)
	if len(onward) == 0 || bytes.Equal(onward, letter.Origin) {
		return nil
	}
	for ; again; earlier, again = streams.ParseLetter(earlier.Fields) {
		if bytes.Equal(onward, earlier.Origin) {
			return nil
		}
	}
	return onward
}
