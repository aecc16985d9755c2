package streams

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"strconv"

	"github.com/zeebo/xxh3"

	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
	"example.org/broker/storage"
)

// The greatest values that XCFGSET takes.
const (
	maxWindowSeconds = 86_400
	maxWindowSize    = 10_000
)

// idempotence lets producers send an entry again without adding it twice. A producer names each entry
// with an idempotent ID, or iid, which the stream remembers for a while.
type idempotence struct {
	seconds int64 // for which an iid is remembered, from the time in its entry's ID
	maxSize int64 // of iids for each producer

	added, duplicates int64
	window            *window // nil if there is nothing to remember
}

// oldest is the least ID whose receipt still counts.
func (m *idempotence) oldest(now int64) ID { return ID{Ms: uint64(max(now-m.seconds*1000+1, 0))} }

// find returns the ID of the entry that a producer has added under an iid.
func (m *idempotence) find(producer, iid []byte, now int64) (ID, bool) {
	if producer == nil || m.window == nil {
		return ID{}, false
	}
	id, found := m.window.find(producer, iid)
	return id, found && !id.Less(m.oldest(now))
}

// remember adds a receipt that find does not have.
func (m *idempotence) remember(chunks *storage.Chunks, r receipt, now int64) {
	if m.window == nil {
		m.window = newWindow(chunks)
	}
	chunks.WillChange(m.window)
	m.window.sweep(m.oldest(now))
	m.window.put(r, int(m.maxSize))
	m.added++
}

func (m *idempotence) clear(chunks *storage.Chunks) {
	if m.window != nil {
		m.window.Drop(chunks)
		m.window = nil
	}
}

// RecordSettings has the journal keep the settings of a stream that may have taken the server's. It must
// follow the record of the command that creates the stream.
func (s *Stream) RecordSettings(c *keyspace.Call, key []byte) {
	m := &s.idempotence
	var seconds, size [8]byte
	c.Record([]byte("XCFGSET"), key,
		[]byte("IDMP-DURATION"), strconv.AppendInt(seconds[:0], m.seconds, 10),
		[]byte("IDMP-MAXSIZE"), strconv.AppendInt(size[:0], m.maxSize, 10))
}

// ContentID is the iid that IDMPAUTO gives an entry. The order of its fields makes no difference. It is
// the one that Redis gives, so that a retry is known for what it is after the stream has moved.
func ContentID(fields [][]byte) []byte {
	var sum, xor xxh3.Uint128
	var room [256]byte
	joined := room[:]
	for i := 0; i < len(fields); i += 2 {
		name, value := fields[i], fields[i+1]
		joined = append(binary.LittleEndian.AppendUint64(append(joined[:0], name...), uint64(len(name))), value...)
		pair := xxh3.Hash128(joined)
		sum.Lo, sum.Hi, xor.Lo, xor.Hi = sum.Lo+pair.Lo, sum.Hi+pair.Hi, xor.Lo^pair.Lo, xor.Hi^pair.Hi
	}
	iid := binary.LittleEndian.AppendUint64(make([]byte, 0, 16), sum.Lo^bits.RotateLeft64(xor.Hi, 1))
	return binary.LittleEndian.AppendUint64(iid, sum.Hi^bits.RotateLeft64(xor.Lo, 1))
}

func xcfgset(c *keyspace.Call) error {
	s, err := editExisting(c)
	if err != nil {
		return err
	}
	if len(c.Args) == 2 {
		return command.Error("ERR At least one parameter must be specified")
	}
	var seconds, maxSize int64
	for args := c.Args[2:]; len(args) > 0; args = args[2:] {
		switch {
		case len(args) > 1 && command.Is(args[0], "IDMP-DURATION"):
			err = parseSetting(&seconds, args[1], "IDMP-DURATION", maxWindowSeconds, "seconds")
		case len(args) > 1 && command.Is(args[0], "IDMP-MAXSIZE"):
			err = parseSetting(&maxSize, args[1], "IDMP-MAXSIZE", maxWindowSize, "entries")
		default:
			err = command.ErrSyntax
		}
		if err != nil {
			return err
		}
	}
	m := &s.idempotence
	seconds, maxSize = cmp.Or(seconds, m.seconds), cmp.Or(maxSize, m.maxSize)
	if seconds != m.seconds || maxSize != m.maxSize {
		m.seconds, m.maxSize = seconds, maxSize
		m.clear(s.chunks)
		c.ChangedQuietly()
	}
	c.Reply.OK()
	return nil
}

// parseSetting parses an option of XCFGSET into *value, which is 0 unless the option came before.
func parseSetting(value *int64, arg []byte, option string, most int64, unit string) (err error) {
	if *value != 0 {
		return command.Errorf("ERR %s specified multiple times", option)
	}
	if *value, err = command.Int(arg); err == nil && (*value < 1 || *value > most) {
		return command.Errorf("ERR %s must be between 1 and %d %s", option, most, unit)
	}
	return err
}

func xidmprecord(c *keyspace.Call) error {
	id, err := ParseID(c.Args[4])
	r := receipt{producer: c.Args[2], iid: c.Args[3], id: id}
	switch {
	case err != nil:
		return err
	case len(r.producer) == 0:
		return command.Error("ERR producer ID must be non-empty")
	case len(r.iid) == 0:
		return command.Error("ERR idempotent ID must be non-empty")
	}
	s, err := editExisting(c)
	if err != nil {
		return err
	}
	if s.Find(id) == nil {
		return command.Error("ERR No such message in stream")
	}
	switch known, found := s.idempotence.find(r.producer, r.iid, c.Now()); {
	case !found:
		s.remember(r, c.Now())
		c.ChangedQuietly()
	case known != id:
		return command.Error("ERR IID already exists for this producer with a different stream ID")
	}
	c.Reply.OK()
	return nil
}
