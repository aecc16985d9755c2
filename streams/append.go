package streams

import (
	"example.org/broker/internal/config"
	"example.org/broker/keyspace"
)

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
	s, id, err := editToAdd(c, key, bounded)
	if err != nil {
		return nil, err
	}
	var few [16][]byte
	s = recordOrCreate(c, key, s, append(append(few[:0], wordAdd, key, wordNextID), fields...))
	s.addAt(c, key, id, fields)
	return s, nil
}

// editToAdd is Edit for a stream that must have room for one more entry. It also returns the next ID.
func editToAdd(c *keyspace.Call, key []byte, bounded bool) (s *Stream, id ID, err error) {
	if s, err = Edit(c, key); err == nil && bounded {
		err = c.CheckLength(key, s.held()+1)
	}
	if err == nil {
		id, err = s.nextID(c.Now())
	}
	return s, id, err
}

// recordOrCreate records words, and returns s or, if that is nil, the stream that they create.
func recordOrCreate(c *keyspace.Call, key []byte, s *Stream, words [][]byte) *Stream {
	if s == nil {
		return Create(c, key, words)
	}
	c.Record(words...)
	return s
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
