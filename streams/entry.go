package streams

import (
	"encoding/binary"

	"example.org/broker/internal/resp"
)

// Entry is an element of a stream's log, the same in memory and on disk:
//
//	ID (16 bytes, big-endian), n, then n strings: field, value, field, value...
//
// n and the lengths that precede the strings are varints.
type Entry []byte

func appendEntry(dst []byte, id ID, fields [][]byte) Entry {
	dst = binary.AppendUvarint(id.AppendKey(dst), uint64(len(fields)))
	for _, word := range fields {
		dst = appendString(dst, word)
	}
	return dst
}

// ID returns the entry's ID.
func (e Entry) ID() ID { return KeyID(e) }

// Reply writes the entry as a pair of its ID and its fields.
func (e Entry) Reply(w *resp.Writer) {
	w.Array(2)
	e.ReplyParts(w)
}

// ReplyParts writes the entry's ID and its fields, as two replies.
func (e Entry) ReplyParts(w *resp.Writer) {
	e.ID().Reply(w)
	words, size := binary.Uvarint(e[KeySize:])
	w.Array(int(words))
	var word []byte
	for rest := e[KeySize+size:]; len(rest) > 0; {
		word, rest = cutString(rest)
		w.Bulk(word)
	}
}

// appendString appends a string after its length.
func appendString(dst, s []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(s))), s...)
}

// cutString reads what appendString wrote at the start of b.
func cutString(b []byte) (s, rest []byte) {
	length, size := binary.Uvarint(b)
	end := size + int(length)
	return b[size:end], b[end:]
}
