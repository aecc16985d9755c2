package streams

import (
	"slices"
	"strconv"

	"example.org/broker/internal/config"
	"example.org/broker/keyspace"
)

// Letter is a dead letter. As an entry it has the original's fields and then these four:
//
//	dead:origin key   dead:id id   dead:group name   dead:deliveries count
type Letter struct {
	Fields        [][]byte
	Origin, Group []byte
	ID            ID
	Deliveries    int64
}

var letterNames = [...]string{"dead:origin", "dead:id", "dead:group", "dead:deliveries"}

// ParseLetter reads an entry's fields, and reports false if they are not a dead letter's.
func ParseLetter(fields [][]byte) (Letter, bool) {
	own := len(fields) - 2*len(letterNames)
	if own <= 0 {
		return Letter{}, false
	}
	var values [len(letterNames)][]byte
	for i, name := range letterNames {
		if values[i] = fields[own+2*i+1]; string(fields[own+2*i]) != name {
			return Letter{}, false
		}
	}
	id, err := ParseID(values[1])
	deliveries, _ := strconv.ParseInt(string(values[3]), 10, 64)
	return Letter{Fields: fields[:own], Origin: values[0], ID: id, Group: values[2], Deliveries: deliveries}, err == nil
}

// Post appends the letter to the stream at a key, as Append does. MAX-LEN is for clients, who can be told.
func (l *Letter) Post(c *keyspace.Call, key []byte) error {
	fields := slices.Grow(slices.Clip(l.Fields), 2*len(letterNames))
	for i, value := range [...][]byte{l.Origin, l.ID.Text(), l.Group, strconv.AppendInt(nil, l.Deliveries, 10)} {
		fields = append(fields, []byte(letterNames[i]), value)
	}
	s, err := Append(c, key, fields, false)
	if err == nil && !s.HoldsDeadLetters() {
		s.markDeadLetters(c, key)
		c.Record([]byte(recordDeadLetters), key)
	}
	return err
}

func (s *Stream) markDeadLetters(c *keyspace.Call, key []byte) {
	s.extended().deadLetters = true
	Expect(c, key, s.Alarm(c.DB, key))
}

// RecognizeLetters makes a dead-letter key of a stream that begins and ends with a letter, and reports whether
// it did. It is for one that comes from Redis's format, which cannot say so.
func (s *Stream) RecognizeLetters() bool {
	isLetter := func(position int) bool {
		_, ok := ParseLetter(s.at(position).AppendFields(nil))
		return ok
	}
	if s.Len() == 0 || !isLetter(0) || !isLetter(s.Len()-1) {
		return false
	}
	s.extended().deadLetters = true
	return true
}

// Restored must follow the record of a RESTORE. It records what the stream has that was not in the payload.
func (s *Stream) Restored(c *keyspace.Call, key []byte) {
	s.RecordSettings(c, key)
	if !c.Replaying() && s.RecognizeLetters() {
		c.Record([]byte(recordDeadLetters), key)
	}
}

// HoldsDeadLetters reports whether the stream has ever been sent one.
func (s *Stream) HoldsDeadLetters() bool { return s.extras != nil && s.extras.deadLetters }

// Searched is the ID up to which the stream is known to have no dead letters from an origin. Many may share
// a dead-letter key, and each then passes over those of the others once.
func (s *Stream) Searched(origin []byte) ID {
	if s.extras == nil {
		return ID{}
	}
	return s.extras.searched[string(origin)]
}

// SetSearched changes what Searched returns, though not for good.
func (s *Stream) SetSearched(origin []byte, through ID) {
	const mostOrigins = 10_000
	x := s.extended()
	if x.searched == nil || len(x.searched) > mostOrigins {
		x.searched = map[string]ID{}
	}
	x.searched[string(origin)] = through
}

// Withdraw deletes an entry, from pending lists too, and records that.
func (s *Stream) Withdraw(c *keyspace.Call, key []byte, id ID) {
	s.Delete(c, id, DelRef)
	c.Changed(key, config.EventStream, "xdel")
	c.Record([]byte("XDELEX"), key, []byte(policyNames[DelRef]), []byte("IDS"), []byte("1"), id.Text())
}
