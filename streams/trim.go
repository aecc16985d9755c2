package streams

import (
	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
	"example.org/broker/keyspace"
)

// trim is the trimming options of XADD and XTRIM.
type trim struct {
	byLength, byID bool
	maxLen         int64
	minID          ID
	approximate    bool

	limit    int64 // on the entries that are removed; 0 for none
	hasLimit bool

	policy    Policy
	hasPolicy bool
}

func xtrim(c *keyspace.Call) error {
	var t trim
	for args := c.Args[2:]; len(args) > 0; {
		used, err := t.parseOption(args)
		if err != nil {
			return err
		}
		if used == 0 {
			return command.ErrSyntax
		}
		args = args[used:]
	}
	if !t.wanted() && t.limit == 0 {
		return command.Error("ERR syntax error, XTRIM must be called with a trimming strategy")
	}
	if err := t.check(); err != nil {
		return err
	}
	s, err := Edit(c, c.Args[1])
	switch {
	case err != nil:
		return err
	case s == nil:
		c.Reply.Int(0)
	default:
		c.Reply.Int(t.apply(c, c.Args[1], s))
	}
	return nil
}

// parseOption returns the number of arguments that the option at the start takes, or 0 if it is none.
func (t *trim) parseOption(args [][]byte) (used int, err error) {
	if policy, ok := parsePolicy(args[0]); ok && !t.hasPolicy {
		t.policy, t.hasPolicy = policy, true
		return 1, nil
	}
	switch {
	case len(args) < 2:
	case command.Is(args[0], "MAXLEN"), command.Is(args[0], "MINID"):
		return t.parseThreshold(args)
	case command.Is(args[0], "LIMIT"):
		t.hasLimit = true
		t.limit, err = parseNotNegative(args[1], "LIMIT")
		return 2, err
	}
	return 0, nil
}

// parseThreshold parses "<MAXLEN | MINID> [= | ~] threshold".
func (t *trim) parseThreshold(args [][]byte) (used int, err error) {
	if t.wanted() {
		return 0, command.Error("ERR syntax error, MAXLEN and MINID options at the same time are not compatible")
	}
	used = 2
	if len(args) > 2 && (string(args[1]) == "~" || string(args[1]) == "=") {
		t.approximate, used = args[1][0] == '~', 3
	}
	if t.byLength = command.Is(args[0], "MAXLEN"); t.byLength {
		t.maxLen, err = parseNotNegative(args[used-1], "MAXLEN")
	} else {
		t.byID = true
		t.minID, err = ParseID(args[used-1])
	}
	return used, err
}

func parseNotNegative(arg []byte, option string) (int64, error) {
	n, err := command.Int(arg)
	if n < 0 {
		err = command.Errorf("ERR The %s argument must be >= 0.", option)
	}
	return n, err
}

func (t *trim) wanted() bool { return t.byLength || t.byID }

// check looks at the options together.
func (t *trim) check() error {
	switch {
	case t.limit != 0 && !t.wanted():
		return command.Error("ERR syntax error, LIMIT cannot be used without specifying a trimming strategy")
	case t.hasLimit && !t.approximate:
		return command.Error("ERR syntax error, LIMIT cannot be used without the special ~ option")
	}
	return nil
}

// apply trims a stream and returns the number of entries that went. How far it gets depends on the
// blocks and the settings, so the journal gets an exact trim up to that ID.
func (t *trim) apply(c *keyspace.Call, key []byte, s *Stream) int {
	if t.approximate && !t.hasLimit {
		t.limit = defaultLimit(c.Config())
	}
	entriesBefore, blocksBefore := s.Len(), s.blocks.len()
	var through ID
	forgot := false
	if t.policy == Acked && s.Groups != nil {
		through = t.removeAcked(s)
	} else if through = t.reach(s); !through.IsZero() {
		s.blocks.need(through)
		s.remove(0, s.After(through))
		s.blocks.remove(0, s.blocks.through(through))
		forgot = t.policy == DelRef && s.Groups != nil && s.Groups.Forget(ID{}, through)
	}

	removed := entriesBefore - s.Len()
	if removed > 0 {
		c.Changed(key, config.EventStream, "xtrim")
	}
	if removed > 0 || forgot || s.blocks.len() < blocksBefore {
		var text idText
		strategy, threshold := "MINID", through.Next().Append(text[:0])
		if through == MaxID {
			strategy, threshold = "MAXLEN", []byte("0")
		}
		c.Record([]byte("XTRIM"), key, []byte(strategy), threshold, []byte(policyNames[t.policy]))
	}
	return removed
}

// defaultLimit is a hundred blocks' worth of entries, within reason.
func defaultLimit(cfg *config.Config) int64 {
	if cfg.StreamNodeMaxEntries == 0 {
		return 10_000
	}
	return 100 * min(cfg.StreamNodeMaxEntries, 10_000)
}

// reach returns the ID up to which all entries go, which is zero if none does. Under DELREF so does
// what is pending for entries that went earlier, which Redis overlooks.
func (t *trim) reach(s *Stream) ID {
	if t.satisfied(s, s.first) && t.policy != DelRef {
		return ID{}
	}
	through := t.minID.Prev()
	if t.byLength {
		excess := max(int64(s.Len())-t.maxLen, 0)
		if t.limit > 0 && excess > t.limit {
			return t.withinLimit(s)
		}
		through = s.justBefore(excess)
	}
	// As in Redis, ~ spares a part of a block only under KEEPREF, but the limit counts whole ones.
	if t.approximate && t.policy == KeepRef {
		through = s.blocks.roundDown(through)
	}
	if t.limit > 0 && t.limit < int64(s.Len()) && !through.Less(s.first) {
		lastGone := s.at(s.After(through) - 1).ID()
		if int64(s.After(s.blocks.end(s.blocks.holding(lastGone)))) > t.limit {
			return t.withinLimit(s)
		}
	}
	return through
}

// withinLimit returns the end of as many blocks as the limit allows, in a stream that is longer.
func (t *trim) withinLimit(s *Stream) ID { return s.blocks.roundDown(s.justBefore(t.limit)) }

// justBefore returns the greatest ID that precedes the entry at a position, or MaxID for the end.
func (s *Stream) justBefore(position int64) ID {
	switch position {
	case int64(s.Len()):
		return MaxID
	case 0:
		return s.first.Prev()
	}
	return s.at(int(position)).ID().Prev()
}

// removeAcked removes the entries that every group is done with, and returns the last ID that it
// considered. As in Redis, the first block that would not go whole under KEEPREF is the last one.
func (t *trim) removeAcked(s *Stream) (through ID) {
	delivered, length := s.Groups.Delivered(), s.Len()
	position := 0
	for b := 0; b < s.blocks.len() && !t.satisfied(s, s.first); {
		if end := t.removeAckedBlocks(s, b, position, length-s.Len()); !end.IsZero() {
			through = end
		}
		last := s.blocks.end(b)
		start, entries := position, s.After(last)-position
		if t.limit > 0 && int64(length-s.Len()+entries) > t.limit {
			break
		}
		whole := t.byID && last.Less(t.minID) || t.byLength && int64(s.Len()-entries) >= t.maxLen
		for range entries {
			id := s.at(position).ID()
			if t.satisfied(s, id) || delivered.Less(id) {
				return through
			}
			if through = id; s.Groups.Pending(id) {
				position++
			} else {
				s.remove(position, 1)
			}
		}
		if !whole {
			break
		}
		if through = last; position > start {
			b++
		} else {
			s.blocks.remove(b, 1)
		}
	}
	return through
}

// removeAckedBlocks is a short cut for removeAcked, which has come to block b at a position and removed so
// many entries. Of a run of blocks that go whole it removes all but the last, without reading them, and
// returns where they end, or zero.
func (t *trim) removeAckedBlocks(s *Stream, b, position, removed int) ID {
	const worthwhile = 256 // entries
	most := int64(s.Len() - position)
	if t.byLength {
		most = min(most, int64(s.Len())-t.maxLen)
	}
	if t.limit > 0 {
		most = min(most, t.limit-int64(removed))
	}
	if most < worthwhile || t.byID && s.blocks.through(t.minID) < b+2 {
		return ID{}
	}
	wanted := s.justBefore(int64(position) + most)
	if t.byID && t.minID.Prev().Less(wanted) {
		wanted = t.minID.Prev()
	}
	free, _ := s.Groups.Spare(s.at(position).ID(), wanted, false)
	count := s.blocks.through(free) - b - 1
	if count <= 0 {
		return ID{}
	}
	end := s.blocks.end(b + count - 1)
	s.remove(position, s.After(end)-position)
	s.blocks.remove(b, count)
	return end
}

// satisfied reports whether the threshold lets the entry with this ID stay.
func (t *trim) satisfied(s *Stream, id ID) bool {
	if t.byLength {
		return int64(s.Len()) <= t.maxLen
	}
	return !id.Less(t.minID)
}
