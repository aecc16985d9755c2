package streams

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"

	"example.org/broker/internal/command"
	"example.org/broker/storage"
)

// ID names an entry. No entry has the zero ID.
type ID struct{ Ms, Seq uint64 }

// MaxID is the greatest ID.
var MaxID = ID{math.MaxUint64, math.MaxUint64}

// KeySize is the size of an ID's binary form, which sorts as IDs do.
const KeySize = 16

// ErrInvalidID says that an argument is not an ID.
const ErrInvalidID command.Error = "ERR Invalid stream ID specified as stream command argument"

// IsZero reports whether the ID is 0-0.
func (id ID) IsZero() bool { return id == ID{} }

// Less reports whether the ID comes before the other.
func (id ID) Less(other ID) bool {
	return id.Ms < other.Ms || id.Ms == other.Ms && id.Seq < other.Seq
}

// Next returns the ID that follows. It wraps around after MaxID.
func (id ID) Next() ID {
	if id.Seq == math.MaxUint64 {
		return ID{id.Ms + 1, 0}
	}
	return ID{id.Ms, id.Seq + 1}
}

// Prev returns the ID that precedes, or 0-0 if there is none.
func (id ID) Prev() ID {
	switch {
	case id.Seq > 0:
		return ID{id.Ms, id.Seq - 1}
	case id.Ms > 0:
		return ID{id.Ms - 1, math.MaxUint64}
	}
	return id
}

// AppendKey appends the ID's binary form.
func (id ID) AppendKey(dst []byte) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, id.Ms), id.Seq)
}

// KeyID reads the binary form at the start of key.
func KeyID(key []byte) ID {
	return ID{binary.BigEndian.Uint64(key), binary.BigEndian.Uint64(key[8:])}
}

// Encode writes the ID into a stored form, as two numbers.
func (id ID) Encode(e *storage.Encoder) {
	e.Uint(id.Ms)
	e.Uint(id.Seq)
}

// DecodeID reads what ID.Encode wrote.
func DecodeID(d *storage.Decoder) ID { return ID{d.Uint(), d.Uint()} }

// ParseID parses "ms-seq", or "ms" for "ms-0".
func ParseID(arg []byte) (ID, error) { return parseID(arg, 0) }

// ParseIDs appends to ids what each of the arguments parses to.
func ParseIDs(ids []ID, args [][]byte) ([]ID, error) {
	for _, arg := range args {
		id, err := ParseID(arg)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// ParseBound is ParseID that also takes - and + for the least and the greatest ID.
func ParseBound(arg []byte) (ID, error) { return parseBound(arg, 0) }

// ParseStart parses the start of an interval, which a leading ( excludes, and returns the first ID in it.
func ParseStart(arg []byte) (ID, error) {
	rest, excluded := cutExclusion(arg)
	if !excluded {
		return ParseBound(arg)
	}
	id, err := ParseID(rest)
	if err == nil && id == MaxID {
		err = command.Error("ERR invalid start ID for the interval")
	}
	return id.Next(), err
}

// ParseInterval returns the first and the last ID of an interval. An end without a sequence number
// stands for its whole millisecond.
func ParseInterval(start, end []byte) (first, last ID, err error) {
	if first, err = ParseStart(start); err != nil {
		return first, last, err
	}
	rest, excluded := cutExclusion(end)
	if !excluded {
		last, err = parseBound(end, math.MaxUint64)
		return first, last, err
	}
	last, err = parseID(rest, math.MaxUint64)
	if err == nil && last.IsZero() {
		err = command.Error("ERR invalid end ID for the interval")
	}
	return first, last.Prev(), err
}

func cutExclusion(arg []byte) (rest []byte, excluded bool) { return bytes.CutPrefix(arg, []byte("(")) }

func parseBound(arg []byte, missingSeq uint64) (ID, error) {
	switch string(arg) {
	case "-":
		return ID{}, nil
	case "+":
		return MaxID, nil
	}
	return parseID(arg, missingSeq)
}

func parseID(arg []byte, missingSeq uint64) (ID, error) {
	const longest = 127 // with padding
	id := ID{Seq: missingSeq}
	ms, rest, ok := cutNumber(arg)
	if id.Ms = ms; ok && len(rest) > 0 && rest[0] == '-' {
		id.Seq, rest, ok = cutNumber(rest[1:])
	}
	if !ok || len(rest) > 0 || len(arg) > longest {
		return ID{}, ErrInvalidID
	}
	return id, nil
}

// cutNumber parses the decimal number at the start of text. As in Redis, spaces, a plus sign and zeros
// may precede it.
func cutNumber(text []byte) (n uint64, rest []byte, ok bool) {
	if len(text) > 0 && text[0] < '0' {
		text = bytes.TrimPrefix(bytes.TrimLeft(text, " \t\n\v\f\r"), []byte("+"))
	}
	i := 0
	for ; i < len(text) && text[i]-'0' <= 9; i++ {
		n = n*10 + uint64(text[i]-'0')
	}
	if mayOverflow := i >= 20; mayOverflow {
		exact, err := strconv.ParseUint(string(text[:i]), 10, 64)
		return exact, text[i:], err == nil
	}
	return n, text[i:], i > 0
}
