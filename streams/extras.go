package streams

import (
	"example.org/broker/internal/config"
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

// held is what counts towards MAX-LEN. A delayed entry does, so there is room for it when it is due.
func (s *Stream) held() int {
	if s == nil {
		return 0
	}
	return s.Len() + s.Delayed()
}

// Admit implements keyspace.Queueing.
func Admit(c *keyspace.Call, key []byte, o keyspace.Object) error {
	return c.CheckLength(key, o.(*Stream).held())
}

// Append adds an entry on the server's own behalf, and records it as an XADD. Unless bounded, it ignores
// MAX-LEN. After an error nothing has changed.
func Append(c *keyspace.Call, key []byte, fields [][]byte, bounded bool) (*Stream, error) {
	s, err := Edit(c, key)
	if err == nil && bounded {
		err = c.CheckLength(key, s.held()+1)
	}
	if err != nil {
		return nil, err
	}
	id, err := s.nextID(c.Now())
	if err != nil {
		return nil, err
	}
	var few [16][]byte
	words := append(append(few[:0], wordAdd, key, wordNextID), fields...)
	if s == nil {
		s = Create(c, key, words)
	} else {
		c.Record(words...)
	}
	s.addAt(c, key, id, fields)
	return s, nil
}

var wordAdd, wordNextID = []byte("XADD"), []byte("*")

// nextID is the ID that * stands for. The stream may be nil.
func (s *Stream) nextID(now int64) (ID, error) {
	if s == nil {
		return idRequest{}.after(ID{}, now)
	}
	return idRequest{}.after(s.last, now)
}

// addAt is add for the stream at a key.
func (s *Stream) addAt(c *keyspace.Call, key []byte, id ID, fields [][]byte) {
	before := s.log.Bytes()
	s.add(id, fields, c.Config())
	c.Changed(key, config.EventStream, "xadd")
	if p := s.retention(c.DB, key); p.MaxAge != 0 && s.Len() == 1 || p.MaxBytes != 0 && int64(before) <= p.MaxBytes && s.oversize(p) > 0 {
		Expect(c, key, s.trimAlarm(p))
	}
}
