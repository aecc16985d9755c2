package rdb

import (
	"cmp"
	"encoding/binary"
	"io"
	"math"

	"example.org/broker/internal/resp"
)

// flushSize is how much an Encoder collects before it writes.
const flushSize = 64 << 10

// Encoder writes values. It holds one string or one block of a stream at a time, and keeps its first
// error until Flush.
type Encoder struct {
	keyspace Keyspace
	sink     io.Writer
	err      error

	version     int // of the format; see FileOptions
	releaseJobs bool
	written     int64 // items

	pending    []byte
	compressor compressor
	part       []byte         // of a long string
	node       listpackWriter // of a stream
}

// NewEncoder returns an Encoder for the values of a keyspace.
func NewEncoder(w io.Writer, ks Keyspace) *Encoder {
	return &Encoder{keyspace: ks, sink: w, version: Version}
}

// Flush writes what has been collected, and returns the first error.
func (e *Encoder) Flush() error {
	e.write(e.pending)
	e.pending = e.pending[:0]
	return e.err
}

func (e *Encoder) fail(err error) { e.err = cmp.Or(e.err, err) }

func (e *Encoder) write(b []byte) {
	if e.err == nil && len(b) > 0 {
		_, e.err = e.sink.Write(b)
	}
}

// spill bounds what is collected. Every loop reaches it, through a string or a stream's key.
func (e *Encoder) spill() {
	if len(e.pending) >= flushSize {
		_ = e.Flush() // the error stays
	}
}

func (e *Encoder) bytes(b []byte) {
	if len(b) < flushSize {
		e.pending = append(e.pending, b...)
	} else if e.Flush() == nil {
		e.write(b)
	}
}

func (e *Encoder) fixed64(n uint64) { e.pending = binary.LittleEndian.AppendUint64(e.pending, n) }

func (e *Encoder) time(ms int64) { e.fixed64(uint64(ms)) }

func (e *Encoder) count(n int) { e.length(uint64(n)) }

func (e *Encoder) length(n uint64) {
	switch {
	case n < 1<<6:
		e.pending = append(e.pending, byte(n))
	case n < 1<<14:
		e.pending = binary.BigEndian.AppendUint16(e.pending, 0x4000|uint16(n))
	case n <= math.MaxUint32:
		e.pending = binary.BigEndian.AppendUint32(append(e.pending, length32), uint32(n))
	default:
		e.pending = binary.BigEndian.AppendUint64(append(e.pending, length64), n)
	}
}

// String writes a string in its shortest form.
func (e *Encoder) String(s []byte) {
	e.spill()
	if n, isNumber := resp.ParseInt(s); isNumber {
		for form := range byte(3) {
			if size := 1 << form; fits(n, size) {
				e.pending = appendLittleEndian(append(e.pending, stringInt8+form), n, size)
				return
			}
		}
	}
	if compressed := e.compressor.compress(s); compressed != nil {
		e.beginCompressed(len(compressed), len(s))
		e.bytes(compressed)
	} else {
		e.count(len(s))
		e.bytes(s)
	}
}

func (e *Encoder) beginCompressed(compressedSize, size int) {
	e.pending = append(e.pending, stringLZF)
	e.count(compressedSize)
	e.count(size)
}

// fits reports whether a signed integer of so many bytes can hold n.
func fits(n int64, size int) bool { return max(n, ^n)>>(8*size-1) == 0 }

func appendLittleEndian(dst []byte, n int64, size int) []byte {
	return binary.LittleEndian.AppendUint64(dst, uint64(n))[:len(dst)+size]
}
