package streams

import (
	"math"

	"example.org/broker/keyspace"
	"example.org/broker/keyspace/policy"
)

// Retention takes entries from the head of a stream only, so it stops at the first that a group needs.
// The log gives up whole segments without reading them.

// retention returns the policy whose MAX-AGE and MAX-BYTES apply. Dead letters are never trimmed by a
// pattern that merely happens to cover their key.
func (s *Stream) retention(db *keyspace.DB, key []byte) *policy.Policy {
	if s.HoldsDeadLetters() {
		return db.OwnPolicy(key)
	}
	return db.Policy(key)
}

// oversize is the bytes beyond MAX-BYTES.
func (s *Stream) oversize(p *policy.Policy) int64 {
	if p.MaxBytes == 0 {
		return 0
	}
	return max(int64(s.log.Bytes())-p.MaxBytes, 0)
}

// outgrownAt is when the first entry is beyond a limit, or 0.
func (s *Stream) outgrownAt(p *policy.Policy) int64 {
	switch {
	case s.oversize(p) > 0:
		return 1
	case p.MaxAge == 0 || s.Len() == 0:
		return 0
	}
	return int64(min(s.first.Ms, keyspace.MaxTime)) + p.MaxAge + 1
}

func (s *Stream) trimAlarm(p *policy.Policy) int64 {
	at := s.outgrownAt(p)
	switch x := s.extras; {
	case at == 0 || x == nil:
		return at
	case x.heldUnder == p:
		return 0
	default:
		return max(at, x.trimAfter)
	}
}

// retain trims as far as the policy wants and the groups allow.
func (s *Stream) retain(c *keyspace.Call, key []byte) {
	p := s.retention(c.DB, key)
	if at := s.trimAlarm(p); at == 0 || at > c.Now() {
		return
	}
	wanted := s.outgrownThrough(p, c.Now())
	through, sliced := wanted, false
	if s.Groups != nil {
		through, sliced = s.Groups.Spare(s.first, wanted, p.TrimUnacked)
	}
	t := trim{byID: true, minID: through.Next()}
	if through == MaxID {
		t = trim{byLength: true}
	}
	if p.TrimUnacked {
		t.policy = DelRef
	}
	switch removed := t.apply(c, key, s); {
	case sliced:
	case removed > 0:
		s.extended().trimAfter = c.Now() + restTime
	default:
		s.extended().heldUnder = p
		s.Stall()
	}
}

// outgrownThrough returns the ID up to which entries are too old or too many.
func (s *Stream) outgrownThrough(p *policy.Policy, now int64) (through ID) {
	if p.MaxAge != 0 && now > p.MaxAge {
		through = ID{uint64(now - p.MaxAge - 1), math.MaxUint64}
	}
	if excess := s.oversize(p); excess > 0 {
		if last := s.at(s.log.Covering(int(excess)) - 1).ID(); through.Less(last) {
			through = last
		}
	}
	return through
}
