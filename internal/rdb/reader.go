package rdb

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"math"
	"slices"
	"strconv"

	"example.org/broker/keyspace"
)

// maxString is the size of the longest string: Redis lets no listpack grow beyond it.
const maxString = 1 << 30

var errTooLarge = errors.New("a value expands too far")

// Decoder reads values. Besides the value that it builds, it holds one string or packed node at a time,
// and makes room only for bytes that have arrived.
//
// The first error stays: from then on every read returns zeros, and every loop ends.
type Decoder struct {
	keyspace Keyspace
	// The input is a source, or else it is all in memory, and unread is what is left of it.
	source byteSource
	unread []byte
	err    error
	// allowance is how many more bytes may be produced; see spend.
	allowance int64
	// valkey gives the forms from 22 on the meaning that they have in Valkey 9.
	valkey bool
	file   *fileOptions // nil for a payload

	item keyspace.Item // the last that was read

	// Buffers, by what they hold: a key, the two strings of an item, LZF data, numbers as text, a few bytes.
	key, member, value, compressed, digits []byte
	word                                   [16]byte
}

type byteSource interface {
	io.Reader
	io.ByteReader
}

// NewDecoder returns a Decoder that makes values for a keyspace. If r is an io.ByteReader, it reads no
// further than it is asked to.
func NewDecoder(r io.Reader, ks Keyspace) *Decoder {
	source, ok := r.(byteSource)
	if !ok {
		source = bufio.NewReader(r)
	}
	return &Decoder{keyspace: ks, source: source, allowance: math.MaxInt64}
}

// newPayloadDecoder reads the body of a payload.
func newPayloadDecoder(body []byte, ks Keyspace) *Decoder {
	return &Decoder{keyspace: ks, unread: body, allowance: allowance(len(body))}
}

func (d *Decoder) ok() bool { return d.err == nil }

// check keeps the first error that is not nil.
func (d *Decoder) check(err error) {
	if err != nil && d.ok() {
		if d.err, d.unread = err, nil; errors.Is(err, io.EOF) {
			d.err = io.ErrUnexpectedEOF
		}
	}
}

func (d *Decoder) require(holds bool, otherwise string) bool {
	if !holds && d.ok() {
		d.check(errors.New(otherwise))
	}
	return d.ok()
}

// spend must precede whatever takes more memory than the input that describes it.
func (d *Decoder) spend(size int) bool {
	if d.allowance -= int64(size); d.allowance < 0 {
		d.check(errTooLarge)
	}
	return d.ok()
}

func (d *Decoder) byte() byte {
	if len(d.unread) == 0 {
		return d.nextByte()
	}
	b := d.unread[0]
	d.unread = d.unread[1:]
	return b
}

func (d *Decoder) nextByte() byte {
	if d.source == nil {
		d.check(io.EOF)
	}
	if !d.ok() {
		return 0
	}
	b, err := d.source.ReadByte()
	d.check(err)
	return b
}

// take reads so many bytes of an input that is in memory, or none if there are fewer.
func (d *Decoder) take(size int) (taken []byte) {
	if size > len(d.unread) {
		d.check(io.EOF)
		return nil
	}
	taken, d.unread = d.unread[:size:size], d.unread[size:]
	return taken
}

// fixed reads up to 16 bytes, which are valid until the next read.
func (d *Decoder) fixed(size int) []byte {
	word := d.word[:size]
	if d.source == nil {
		word = d.take(size)
	} else if d.ok() {
		_, err := io.ReadFull(d.source, word)
		d.check(err)
	}
	if !d.ok() {
		word = d.word[:size]
		clear(word)
	}
	return word
}

func (d *Decoder) fixed64() uint64 { return binary.LittleEndian.Uint64(d.fixed(8)) }

func (d *Decoder) time() int64 { return int64(d.fixed64()) }

func (d *Decoder) length() uint64 { return d.lengthFrom(d.byte()) }

func (d *Decoder) lengthFrom(first byte) uint64 {
	switch {
	case first < 0x40:
		return uint64(first)
	case first < 0x80:
		return uint64(first&0x3F)<<8 | uint64(d.byte())
	case first == length32:
		return uint64(binary.BigEndian.Uint32(d.fixed(4)))
	}
	d.require(first == length64, "a length is malformed")
	return binary.BigEndian.Uint64(d.fixed(8))
}

// counter reads a length that is kept as a signed number, and stops at the greatest.
func (d *Decoder) counter() int64 { return int64(min(d.length(), math.MaxInt64)) }

// times reads a length, and repeats that often.
func (d *Decoder) times() iter.Seq[struct{}] {
	return func(yield func(struct{}) bool) {
		for left := d.length(); left > 0 && d.ok() && yield(struct{}{}); {
			left--
		}
	}
}

// string reads a string, which is valid until the buffer is used again.
func (d *Decoder) string(buffer *[]byte) []byte {
	switch first := d.byte(); {
	case first == stringLZF:
		return d.expand(buffer)
	case stringInt8 <= first && first < stringLZF:
		*buffer = strconv.AppendInt((*buffer)[:0], littleEndian(d.fixed(1<<(first-stringInt8))), 10)
		return *buffer
	default:
		return d.bytes(d.lengthFrom(first), buffer)
	}
}

func (d *Decoder) expand(buffer *[]byte) []byte {
	compressedSize, size := d.length(), d.length()
	compressed := d.bytes(compressedSize, &d.compressed)
	if !d.require(size > 0 && size <= maxString && expandedSize(compressed) == int(size), "a compressed string is malformed") ||
		!d.spend(int(size)) {
		return nil
	}
	*buffer = appendExpanded(slices.Grow((*buffer)[:0], int(size)), compressed)
	return *buffer
}

// bytes reads so many bytes. They need no copy if the whole input is in memory.
func (d *Decoder) bytes(size uint64, buffer *[]byte) []byte {
	const firstStep = 64 << 10
	if !d.require(size <= maxString, "a string is too long") {
		return nil
	}
	if d.source == nil {
		return d.take(int(size))
	}
	b := (*buffer)[:0]
	for len(b) < int(size) && d.ok() {
		step := min(int(size)-len(b), cmp.Or(len(b), firstStep))
		b = slices.Grow(b, step)
		n, err := io.ReadFull(d.source, b[len(b):len(b)+step])
		b = b[:len(b)+n]
		d.check(err)
	}
	*buffer = b
	return b
}

// littleEndian reads a signed integer of up to 8 bytes.
func littleEndian(b []byte) int64 {
	var n uint64
	for _, c := range b {
		n = n>>8 | uint64(c)<<56
	}
	return int64(n) >> (64 - 8*len(b))
}
