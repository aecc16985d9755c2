// Package flat has the values that are one run of bytes: strings, with the bitmaps and HyperLogLogs in
// them, and Bloom filters. A short one is packed next to its key, and a longer one is a blob.
package flat

import (
	"iter"

	"example.org/broker/internal/command"
	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
	"example.org/broker/storage/blob"
)

// Value is a view of a key's bytes, valid until that key changes. What its methods return is for
// reading only. A missing key has an empty value.
type Value struct {
	Found    bool
	Deadline int64

	packed []byte
	blob   *blob.Blob
}

// Of returns the value in an entry that is known to be flat.
func Of(entry keyspace.Entry) Value {
	b, _ := entry.Object.(*blob.Blob)
	return Value{Found: true, Deadline: entry.Deadline, packed: entry.Value, blob: b}
}

// At returns the value of a key that was looked up, which must be of the given kind if it was found.
func At(kind keyspace.Kind, ref keyspace.Ref) (v Value, err error) {
	if !ref.Found() {
		return v, nil
	}
	if v.Found, v.Deadline = true, ref.Deadline(); ref.Kind() != kind {
		return v, command.ErrWrongType
	}
	if v.packed = ref.Value(); v.packed == nil {
		v.blob, _ = ref.Object().(*blob.Blob)
	}
	return v, nil
}

// Read looks a value up on behalf of a client that wants to read it.
func Read(c *keyspace.Call, kind keyspace.Kind, key []byte) (Value, error) {
	return At(kind, c.DB.ReadRef(key))
}

// Len is the number of bytes.
func (v *Value) Len() int {
	if v.blob != nil {
		return v.blob.Len()
	}
	return len(v.packed)
}

// Piece returns the bytes that lie together at an offset: none only at or beyond the end.
func (v *Value) Piece(offset int) []byte {
	switch {
	case offset < len(v.packed):
		return v.packed[offset:]
	case v.blob != nil && offset < v.blob.Len():
		return v.blob.Piece(offset)
	}
	return nil
}

// Pieces yields the bytes from start up to end, each piece with its offset. end must not exceed Len.
func (v *Value) Pieces(start, end int) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for offset := start; offset < end; {
			piece := v.Piece(offset)
			piece = piece[:min(len(piece), end-offset)]
			if !yield(offset, piece) {
				return
			}
			offset += len(piece)
		}
	}
}

// At returns the byte at an offset. Beyond the end there are zeros.
func (v *Value) At(offset int) byte {
	if piece := v.Piece(offset); len(piece) > 0 {
		return piece[0]
	}
	return 0
}

// ReadAt fills dst with the bytes at an offset. Beyond the end there are zeros.
func (v *Value) ReadAt(dst []byte, offset int) {
	for len(dst) > 0 {
		n := copy(dst, v.Piece(offset))
		if n == 0 {
			clear(dst)
			return
		}
		dst, offset = dst[n:], offset+n
	}
}

// Window is ReadAt without the copy, where the bytes lie together: it returns them, or else spare.
func (v *Value) Window(spare []byte, offset int) []byte {
	if piece := v.Piece(offset); len(piece) >= len(spare) {
		return piece[:len(spare)]
	}
	v.ReadAt(spare, offset)
	return spare
}

// Bytes returns the whole value, which takes a copy if it is in several pieces.
func (v *Value) Bytes() []byte {
	if first := v.Piece(0); len(first) == v.Len() {
		return first
	}
	return v.Window(make([]byte, v.Len()), 0)
}

// Ones counts the set bits in the bytes from start up to end, which must not exceed Len.
func (v *Value) Ones(start, end int) int {
	if v.blob != nil {
		return v.blob.Ones(start, end)
	}
	return blob.Ones(v.packed[start:end])
}

// Reply writes the bytes from start up to end as one string.
func (v *Value) Reply(w *resp.Writer, start, end int) {
	const lendFrom = 16 << 10 // bytes, from which a reference is worth the copy at the next change
	if piece := v.Piece(start); len(piece) >= end-start && end-start < lendFrom {
		w.Bulk(piece[:end-start])
		return
	}
	w.BeginBulk(end - start)
	for offset, piece := range v.Pieces(start, end) {
		if len(piece) >= lendFrom {
			w.Share(v.blob.Lend(offset)[:len(piece)])
		} else {
			w.Append(piece)
		}
	}
	w.EndBulk()
}
