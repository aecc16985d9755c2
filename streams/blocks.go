package streams

import (
	"encoding/binary"
	"math"

	"github.com/zeebo/xxh3"

	"example.org/broker/internal/config"
	"example.org/broker/internal/resp"
	"example.org/broker/storage"
	"example.org/broker/storage/chain"
)

// A block is the run of entries that Redis would keep in one node of a stream. Trimming with ~ removes
// whole nodes, and applications see that, so we keep track of where they would end. Blocks have nothing
// to do with how the log is stored.
//
// A block holds the entries after the previous block's last ID, up to its own. Deleted entries go on
// counting towards all of its fields. Packed, it is:
//
//	last ID (16 bytes, big-endian), names (8 bytes, big-endian), first ID (two varints), entries, size
type block struct {
	first, last ID
	names       uint64 // a hash of the first entry's field names, which later entries need not repeat
	entries     int32
	size        int32 // of Redis's listpack, with the number of entries left out; far beyond full, it stops growing
}

const maxBlockSize = KeySize + 8 + 4*binary.MaxVarintLen64

// blocks is a stream's blocks in order. They depend on the settings under which entries were added, or
// replayed, so whatever depends on them must be recorded as its outcome.
type blocks struct {
	closed *chain.Chain // all but the last; nil until there are two
	open   block        // the last; zero if there is none
}

func (bs *blocks) len() int {
	switch {
	case bs.open.entries == 0:
		return 0
	case bs.closed == nil:
		return 1
	}
	return bs.closed.Len() + 1
}

// end returns the last ID of block i, or 0-0 for the one before the first.
func (bs *blocks) end(i int) ID {
	switch i {
	case -1:
		return ID{}
	case bs.len() - 1:
		return bs.open.last
	}
	return KeyID(bs.closed.At(i))
}

// through is the number of blocks that end at id or before it.
func (bs *blocks) through(id ID) int {
	if !id.Less(bs.open.last) {
		return bs.len()
	}
	if bs.len() == 1 || id.Less(bs.end(0)) { // as for most adds to a capped stream
		return 0
	}
	var key [KeySize]byte
	count, _ := bs.closed.Search(id.Next().AppendKey(key[:0]))
	return count
}

// holding returns the number of the block that an ID falls into, or len.
func (bs *blocks) holding(id ID) int { return bs.through(id.Prev()) }

// roundDown returns the greatest end of a block that is not after id, or 0-0.
func (bs *blocks) roundDown(id ID) ID { return bs.end(bs.through(id) - 1) }

// remove deletes count blocks from block i on. The one that is then last takes entries again.
func (bs *blocks) remove(i, count int) {
	switch {
	case count == 0:
	case i+count < bs.len():
		bs.closed.Delete(i, count)
	case i > 0:
		last := unpackBlock(bs.closed.At(i - 1))
		bs.closed.Delete(i-1, count)
		bs.open = last
	default:
		bs.open = block{}
		if bs.closed != nil {
			bs.closed.Delete(0, count-1)
		}
	}
}

// rewind makes room for entries after id, where only deleted ones were.
func (bs *blocks) rewind(id ID) {
	if keep := bs.holding(id) + 1; keep <= bs.len() {
		bs.remove(keep, bs.len()-keep)
		bs.open.last = id
	}
}

// add accounts for a new entry.
func (bs *blocks) add(chunks *storage.Chunks, id ID, fields [][]byte, cfg *config.Config) {
	e := measure(fields)
	if bs.open.entries > 0 && bs.open.isFull(e, cfg) {
		bs.close(chunks)
	}
	b := &bs.open
	size := int64(b.size)
	if b.entries == 0 {
		*b = block{first: id, names: e.names}
		// The node's header, its count of deleted entries, the field names and two terminators.
		size = 6 + intSize(0) + intSize(e.pairs) + e.namesSize + intSize(0) + 1
	}
	parts := e.pairs + 3
	if e.names != b.names {
		size += intSize(e.pairs) + e.namesSize
		parts += e.pairs + 1
	}
	// Flags, the ID relative to the first, the values, and the number of all these.
	size += intSize(0) + intSize(int64(id.Ms-b.first.Ms)) + intSize(int64(id.Seq-b.first.Seq)) + e.valuesSize + intSize(parts)
	b.last, b.size = id, int32(min(size, math.MaxInt32))
	b.entries++
}

func (bs *blocks) close(chunks *storage.Chunks) {
	if bs.closed == nil {
		closed := chain.New(chunks, KeySize)
		bs.closed = &closed
	}
	var packed [maxBlockSize]byte
	bs.closed.Append(bs.open.pack(packed[:0]))
	bs.open = block{}
}

func (b *block) isFull(next measures, cfg *config.Config) bool {
	maxSize := int64(1 << 30)
	if cfg.StreamNodeMaxBytes > 0 {
		maxSize = min(maxSize, cfg.StreamNodeMaxBytes)
	}
	return int64(b.size)+intSize(int64(b.entries))+next.length >= maxSize ||
		cfg.StreamNodeMaxEntries > 0 && int64(b.entries) >= cfg.StreamNodeMaxEntries
}

func (b *block) pack(dst []byte) []byte {
	dst = binary.BigEndian.AppendUint64(b.last.AppendKey(dst), b.names)
	for _, n := range [...]uint64{b.first.Ms, b.first.Seq, uint64(b.entries), uint64(b.size)} {
		dst = binary.AppendUvarint(dst, n)
	}
	return dst
}

func unpackBlock(packed []byte) block {
	rest := packed[KeySize+8:]
	next := func() uint64 {
		n, size := binary.Uvarint(rest)
		rest = rest[size:]
		return n
	}
	return block{
		last: KeyID(packed), names: binary.BigEndian.Uint64(packed[KeySize:]),
		first: ID{next(), next()}, entries: int32(next()), size: int32(min(next(), math.MaxInt32)),
	}
}

// measures is what a block needs to know of an entry.
type measures struct {
	pairs                 int64
	length                int64 // of all names and values
	namesSize, valuesSize int64 // in a listpack
	names                 uint64
}

func measure(fields [][]byte) (m measures) {
	for i := 0; i < len(fields); i += 2 {
		name, value := fields[i], fields[i+1]
		m.pairs++
		m.length += int64(len(name) + len(value))
		m.namesSize += stringSize(name)
		m.valuesSize += stringSize(value)
		m.names = xxh3.HashSeed(name, m.names)
	}
	return m
}

// intSize is what a number takes in a listpack, where each element ends with its own size.
func intSize(n int64) int64 {
	switch magnitude := max(n, ^n); {
	case 0 <= n && n < 1<<7:
		return 2
	case magnitude < 1<<12:
		return 3
	case magnitude < 1<<15:
		return 4
	case magnitude < 1<<23:
		return 5
	case magnitude < 1<<31:
		return 6
	}
	return 10
}

// stringSize is what a string takes in a listpack.
func stringSize(s []byte) int64 {
	if n, isNumber := resp.ParseInt(s); isNumber {
		return intSize(n)
	}
	size := int64(len(s))
	switch {
	case size < 1<<6:
		size++
	case size < 1<<12:
		size += 2
	default:
		size += 5
	}
	trailer := int64(1)
	for size >= 1<<(7*trailer) {
		trailer++
	}
	return size + trailer
}
