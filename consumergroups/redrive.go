package consumergroups

import (
	"bytes"
	"slices"

	"example.org/broker/keyspace"
	"example.org/broker/keyspace/policy"
	"example.org/broker/streams"
)

// redrive implements keyspace.Queueing. The letters in the dead-letter key go first, and then those that
// never got there. It records its outcome, letter by letter.
func redrive(c *keyspace.Call, key []byte, limit int) (sent int, err error) {
	s, err := streams.Edit(c, key)
	if err != nil {
		return 0, err
	}
	sent, err = redriveLetters(c, key, limit)
	if err == nil && c.Policy(key).Retries() {
		for _, g := range groupsOf(s).all() {
			for ; g.pending.condemned > 0 && sent < limit; sent++ {
				groupsOf(s).willChange(g)
				g.revive(c, key, g.pending.firstCondemned().id)
			}
		}
	}
	if sent > 0 {
		err = nil // the next call meets it
	}
	return sent, err
}

func redriveLetters(c *keyspace.Call, key []byte, limit int) (sent int, err error) {
	deadKey := c.Policy(key).DeadLetterKey(key)
	dead, _ := streams.Edit(c, deadKey) // one of another type has none of the letters
	if dead == nil {
		return 0, nil
	}
	searched := dead.Searched(key)
	defer func() { dead.SetSearched(key, searched) }()
	var fields [][]byte
	for at, looks, size := dead.Seek(dead.After(searched)), 0, 0; at.Valid() && sent < limit && size < keyspace.RedriveBytes; {
		entry := streams.Entry(at.Element())
		fields = entry.AppendFields(fields[:0])
		letter, ok := streams.ParseLetter(fields)
		switch {
		case ok && belongsTo(c, key, deadKey, letter.Origin):
			if err := sendBack(c, key, &letter); err != nil {
				return sent, err
			}
			dead.Withdraw(c, deadKey, entry.ID())
			at, sent, size = dead.Seek(at.Position()), sent+1, size+len(entry)
		case looks < keyspace.RedriveLooks || sent == 0 && !c.CanBlock:
			looks, searched = looks+1, entry.ID()
			at.Next()
		case sent > 0:
			return sent, nil
		default:
			return 0, c.Yield(key)
		}
	}
	return sent, nil
}

// belongsTo reports whether a letter from an origin, in a stream's dead-letter key, is that stream's. In its
// default key it may be under another name, since both can be renamed, unless a policy sends it there.
func belongsTo(c *keyspace.Call, key, deadKey, origin []byte) bool {
	return bytes.Equal(origin, key) ||
		c.Policy(origin).DeadLetter != string(deadKey) && bytes.Equal(deadKey, policy.DefaultDeadLetterKey(key))
}

// sendBack has a dead letter delivered again to the group that failed it, and to no other: as the original
// entry if that is still there, and else as a new one that the others skip.
func sendBack(c *keyspace.Call, key []byte, letter *streams.Letter) error {
	s, _ := streams.Edit(c, key)
	failed := groupsOf(s).find(letter.Group)
	if failed != nil && c.Policy(key).Retries() && slices.EqualFunc(fieldsAt(s, letter.ID), letter.Fields, bytes.Equal) {
		groupsOf(s).willChange(failed)
		failed.revive(c, key, letter.ID)
		return nil
	}
	s, err := streams.Append(c, key, letter.Fields, true)
	if err == nil && failed != nil && len(groupsOf(s).all()) > 1 {
		groupsOf(s).reserve(failed, s.LastID())
		c.Record([]byte(recordReserved), key, letter.Group, s.LastID().Text())
	}
	return err
}

func fieldsAt(s *streams.Stream, id streams.ID) [][]byte {
	if entry := s.Find(id); entry != nil {
		return entry.AppendFields(nil)
	}
	return nil
}

// revive makes an entry pending and ready, with no deliveries.
func (g *group) revive(c *keyspace.Call, key []byte, id streams.ID) {
	g.pending.put(delivery{id: id, owner: nobody})
	streams.Announce(c, key, "qredrive")
	c.DB.Wake(key)
	c.Record([]byte(recordRevived), key, []byte(g.name), id.Text())
}
