package table

import "encoding/binary"

// record is a slab from the start of a record on:
//
//	kind<<4|flags (1) · key size (1) · spare<<11|value size (2) · [stamp (4)] · [deadline (8)] · key · value · spare
//
// Spare bytes let a value change its size a little without moving.
// An object, or a key of more than maxPackedKey bytes, is kept outside (outside.go). The record then has
// its index there, as the value or as the key.
type record []byte

const (
	hasDeadline = 1 << iota
	hasObject
	hasStamp // equals the size of a stamp
	hasLongKey
	kindShift = 4

	headerSize   = 4
	indexSize    = 2
	maxPackedKey = 0xff

	valueSizeBits = 11
	maxSpare      = 1<<(16-valueSizeBits) - 1
)

// flagsOf returns the flags that follow from an entry alone, with its kind.
func flagsOf(entry *Entry) byte {
	flags := entry.Kind << kindShift
	if entry.Object != nil {
		flags |= hasObject
	}
	if entry.Deadline != 0 {
		flags |= hasDeadline
	}
	return flags
}

func recordSize(flags byte, key, value []byte) int {
	if len(value) > MaxValue {
		panic("table: a value is too large to be packed")
	}
	return keyStart(flags) + len(key) + len(value)
}

// fill writes all of a record but its stamp.
func (r record) fill(flags byte, deadline int64, key, value []byte) {
	r[0], r[1] = flags, byte(len(key))
	r.setSizes(len(value), 0)
	r.setDeadline(deadline)
	copy(r[keyStart(flags):], key)
	copy(r[keyStart(flags)+len(key):], value)
}

// keyStart is where the key begins in a record with the given flags.
func keyStart(flags byte) int { return headerSize + int(flags&hasStamp) + int(flags&hasDeadline)*8 }

func (r record) keyStart() int    { return keyStart(r[0]) }
func (r record) valueStart() int  { return r.keyStart() + int(r[1]) }
func (r record) valueSize() int   { return r.index(2) % (1 << valueSizeBits) }
func (r record) spare() int       { return r.index(2) >> valueSizeBits }
func (r record) size() int        { return r.valueStart() + r.valueSize() + r.spare() }
func (r record) kind() uint8      { return r[0] >> kindShift }
func (r record) index(at int) int { return int(binary.LittleEndian.Uint16(r[at:])) }

func (r record) stamp() uint32 {
	if r[0]&hasStamp == 0 {
		return 0
	}
	return binary.LittleEndian.Uint32(r[headerSize:])
}

func (r record) setStamp(stamp uint32) { binary.LittleEndian.PutUint32(r[headerSize:], stamp) }

func (r record) deadline() int64 {
	if r[0]&hasDeadline == 0 {
		return 0
	}
	return int64(binary.LittleEndian.Uint64(r[r.keyStart()-8:]))
}

func (r record) setDeadline(deadline int64) {
	if deadline != 0 {
		binary.LittleEndian.PutUint64(r[r.keyStart()-8:], uint64(deadline))
	}
}

func (r record) packedKey() []byte {
	start := r.keyStart()
	end := start + int(r[1])
	return r[start:end:end]
}

// value returns the packed value, or nil if the record has an object.
func (r record) value() []byte {
	if r[0]&hasObject != 0 {
		return nil
	}
	start := r.valueStart()
	end := start + r.valueSize()
	return r[start:end:end]
}

func (r record) setSizes(value, spare int) {
	binary.LittleEndian.PutUint16(r[2:], uint16(spare<<valueSizeBits|value))
}

// overwrite replaces a packed value, or reports false if the new one is too long or much too short.
func (r record) overwrite(value []byte) bool {
	spare := r.valueSize() + r.spare() - len(value)
	if spare < 0 || spare > maxSpare || len(value) > MaxValue {
		return false
	}
	copy(r[r.valueStart():], value)
	r.setSizes(len(value), spare)
	return true
}
