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

// fieldsSize is at least what appendFields appends.
func fieldsSize(fields [][]byte) int {
	size := binary.MaxVarintLen32 * (1 + len(fields))
	for _, word := range fields {
		size += len(word)
	}
	return size
}

// appendFields appends what follows an entry's ID.
func appendFields(dst []byte, fields [][]byte) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(fields)))
	for _, word := range fields {
		dst = appendString(dst, word)
	}
	return dst
}

// cutFields appends the words of what appendFields wrote.
func cutFields(fields [][]byte, packed []byte) [][]byte {
	_, size := binary.Uvarint(packed)
	var word []byte
	for rest := packed[size:]; len(rest) > 0; {
		word, rest = cutString(rest)
		fields = append(fields, word)
	}
	return fields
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
