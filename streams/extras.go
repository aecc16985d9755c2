package streams

import (
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/policy"
	"example.org/broker/storage/schedule"
)

// extras is what a stream has only with delayed entries, dead letters, a policy or a tracer.
type extras struct {
	delayed *schedule.Schedule
	// deadLetters says that the stream has been a dead-letter key.
	deadLetters bool
	tracer      Tracer // only during a command

	// The rest only paces timed work and saves searching. It is not stored, and no outcome depends on it.
	trimAfter int64
	heldUnder *policy.Policy // that wants more trimmed than the groups allow
	stalled   bool           // some work can go on only after a command has changed the stream
	recheckAt int64          // when to see whether it has
	searched  map[string]ID  // up to which there are no dead letters, by origin
}

// restTime is the least time, in milliseconds, between two rounds of housekeeping on one stream.
const restTime = 100

func (s *Stream) extended() *extras {
	if s.extras == nil {
		s.extras = &extras{}
	}
	return s.extras
}

// Edit returns the stream at a key, or nil, for a command that may change it or its groups.
func Edit(c *keyspace.Call, key []byte) (*Stream, error) {
	s, err := keyspace.Edit[*Stream](c, key)
	if s != nil && s.extras != nil && s.extras.stalled {
		s.extras.stalled, s.extras.recheckAt = false, c.Now()+restTime
		Expect(c, key, s.extras.recheckAt)
	}
	return s, err
}

// Stall has the stream's alarm ring soon after the next command that edits it. So work that waits for an
// acknowledgement costs nothing meanwhile, and little when it goes on waiting under load.
func (s *Stream) Stall() { s.extended().stalled = true }

// Alarm is when AddDue or Ring has work, or 0.
func (s *Stream) Alarm(db *keyspace.DB, key []byte) int64 {
	at := s.trimAlarm(s.retention(db, key))
	if s.extras != nil {
		at = keyspace.Earlier(at, keyspace.Earlier(s.dueAlarm(), s.extras.recheckAt))
	}
	return at
}

// Ring does a slice of retention. It reports whether a command has ended a Stall since the last one.
func (s *Stream) Ring(c *keyspace.Call, key []byte) (edited bool) {
	if x := s.extras; x != nil {
		edited = x.recheckAt != 0
		x.recheckAt, x.heldUnder = 0, nil
	}
	s.retain(c, key)
	return edited
}

// Expect has the alarm of the stream at a key ring no later than at a time, unless that is 0.
func Expect(c *keyspace.Call, key []byte, at int64) {
	if at != 0 {
		c.DB.Expect(key, keyspace.Stream, at)
	}
}
