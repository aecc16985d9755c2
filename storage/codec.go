package storage

import (
	"encoding/binary"
	"errors"
)

// Encoder builds the stored form of a chunk or of a journal batch. Numbers are varints, and a string
// is its length followed by its bytes.
type Encoder struct {
	buf    []byte
	chunks *Chunks
}

// Uint writes an unsigned number.
func (e *Encoder) Uint(n uint64) { e.buf = binary.AppendUvarint(e.buf, n) }

// Int writes a signed number.
func (e *Encoder) Int(n int64) { e.buf = binary.AppendVarint(e.buf, n) }

// Count writes a length or another number that is never negative.
func (e *Encoder) Count(n int) { e.Uint(uint64(n)) }

// Bool writes a flag.
func (e *Encoder) Bool(set bool) {
	if set {
		e.Uint(1)
	} else {
		e.Uint(0)
	}
}

// Bytes writes a string.
func (e *Encoder) Bytes(b []byte) { e.buf = append(binary.AppendUvarint(e.buf, uint64(len(b))), b...) }

// Raw writes bytes that are encoded already.
func (e *Encoder) Raw(b []byte) { e.buf = append(e.buf, b...) }

// List writes a count and as many strings.
func (e *Encoder) List(items [][]byte) {
	buf := binary.AppendUvarint(e.buf, uint64(len(items)))
	for _, b := range items {
		buf = append(binary.AppendUvarint(buf, uint64(len(b))), b...)
	}
	e.buf = buf
}

// String writes a string.
func (e *Encoder) String(s string) {
	e.buf = append(binary.AppendUvarint(e.buf, uint64(len(s))), s...)
}

// Child writes a reference to a node that is stored as a chunk of its own. If the node has changed,
// it becomes part of the running checkpoint.
func (e *Encoder) Child(n Node) { e.Uint(e.chunks.enlist(n)) }

func encodeNumbers(numbers ...uint64) (encoded []byte) {
	for _, n := range numbers {
		encoded = binary.AppendUvarint(encoded, n)
	}
	return encoded
}

// Decoder reads what an Encoder wrote. The bytes have passed their checksum by then, so its methods
// return no errors: if they do not fit after all, it panics with a *DamageError.
type Decoder struct {
	buf    []byte
	chunks *Chunks
}

// Chunks returns the chunks of the store that is being read.
func (d *Decoder) Chunks() *Chunks { return d.chunks }

// More reports whether any bytes are left.
func (d *Decoder) More() bool { return len(d.buf) > 0 }

// Rest returns the bytes that are left, without consuming them.
func (d *Decoder) Rest() []byte { return d.buf }

// Uint reads an unsigned number.
func (d *Decoder) Uint() uint64 {
	n, size := binary.Uvarint(d.buf)
	d.advance(size, size > 0)
	return n
}

// Int reads a signed number.
func (d *Decoder) Int() int64 {
	n, size := binary.Varint(d.buf)
	d.advance(size, size > 0)
	return n
}

// Count reads what Encoder.Count wrote.
func (d *Decoder) Count() int { return int(d.Uint()) }

// Bool reads a flag.
func (d *Decoder) Bool() bool { return d.Uint() != 0 }

// Bytes reads a string. The result shares memory with the whole chunk, so copy one that is kept.
func (d *Decoder) Bytes() []byte {
	size, start := d.Uint(), d.buf
	d.advance(int(size), size <= uint64(len(start)))
	return start[:size:size]
}

// Strings reads as many strings as there are offsets. It returns them as they are encoded, in the chunk's
// memory, and sets each offset to where one begins.
func (d *Decoder) Strings(offsets []uint32) []byte {
	all, end := d.buf, 0
	for i := range offsets {
		size, prefix := binary.Uvarint(all[end:])
		if prefix <= 0 || size > uint64(len(all)-end-prefix) {
			d.Malformed(tooShort)
		}
		offsets[i], end = uint32(end), end+prefix+int(size)
	}
	d.buf = all[end:]
	return all[:end]
}

// String reads a string.
func (d *Decoder) String() string { return string(d.Bytes()) }

// Child reads a reference into n, whose contents stay on disk until Chunks.Load.
func (d *Decoder) Child(n Node) { *n.chunk() = Chunk{id: d.Uint()} }

// LoadChild reads a reference into n, and returns a Decoder for its contents.
func (d *Decoder) LoadChild(n Node) *Decoder {
	if d.Child(n); d.chunks.survey != nil {
		return d.chunks.survey.load(n)
	}
	return d.chunks.Load(n)
}

// Malformed gives up on contents that this version cannot have written.
func (d *Decoder) Malformed(what string) {
	panic(&DamageError{Path: d.chunks.path, Err: errors.New(what)})
}

const tooShort = "a record ends too early"

func (d *Decoder) advance(n int, valid bool) {
	if !valid {
		d.Malformed(tooShort)
	}
	d.buf = d.buf[n:]
}
