package rawbadger

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"iter"
	"os"
	"path/filepath"
	"reflect"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/y"
)

// Value logs (.vlog) and memtable logs (.mem) have one layout:
//
//	log:   the ID of an encryption key, which is 0 (8) · unused (12) · entries · zeros
//	entry: meta (1) · user meta (1) · key size, value size, expiry (varints) · key · version (8) · value · CRC-32C (4)
const (
	// LogHeaderSize is what precedes the entries.
	LogHeaderSize = 20
	versionSize   = 8

	metaDeleted = 1 << 0
	metaPointer = 1 << 1
	metaInTxn   = 1 << 6
	metaTxnEnd  = 1 << 7
)

// Pointer is the place of an entry in a value log.
type Pointer struct{ Log, Size, Offset uint32 }

// End is the offset after the entry.
func (p Pointer) End() int64 { return int64(p.Offset) + int64(p.Size) }

// Value narrows the place of an entry to that of its value, which has the given size.
func (p Pointer) Value(size int) Pointer {
	return Pointer{p.Log, uint32(size), uint32(p.End() - crc32.Size - int64(size))}
}

var (
	itemMeta, _    = reflect.TypeFor[badger.Item]().FieldByName("meta")
	itemPointer, _ = reflect.TypeFor[badger.Item]().FieldByName("vptr")
)

// PointerOf tells where the value of an item of an open database is, unless the index holds it or the
// item is nil.
func PointerOf(item *badger.Item) (Pointer, bool) {
	fields := reflect.ValueOf(item).Elem()
	if item == nil || fields.Field(itemMeta.Index[0]).Uint()&metaPointer == 0 {
		return Pointer{}, false
	}
	return decodePointer(fields.Field(itemPointer.Index[0]).Bytes()), true
}

func decodePointer(b []byte) Pointer {
	return Pointer{binary.NativeEndian.Uint32(b), binary.NativeEndian.Uint32(b[4:]), binary.NativeEndian.Uint32(b[8:])}
}

// LogName is the name of a value log.
func LogName(number uint32) string { return fmt.Sprintf("%06d.vlog", number) }

// MemLogName is the name of a memtable's log.
func MemLogName(number int) string { return fmt.Sprintf("%05d.mem", number) }

// Item is one version of a key.
type Item struct {
	versioned []byte
	stored    y.ValueStruct
}

// Key is the item's key.
func (it Item) Key() []byte { return y.ParseKey(it.versioned) }

// Version grows with each transaction.
func (it Item) Version() uint64 { return y.ParseTs(it.versioned) }

// UserMeta is the byte that was stored beside the value.
func (it Item) UserMeta() byte { return it.stored.UserMeta }

// Pointer tells where the value is, unless the item holds it.
func (it Item) Pointer() (Pointer, bool) {
	if it.stored.Meta&metaPointer == 0 {
		return Pointer{}, false
	}
	return decodePointer(it.stored.Value), true
}

// Inline is the value of an item that has no Pointer.
func (it Item) Inline() []byte { return it.stored.Value }

func (it Item) deleted() bool { return it.stored.Meta&metaDeleted != 0 }

// parseEntry reads the entry at the start of b. If it is not sound, size is what it claims, or 0.
func parseEntry(b []byte) (it Item, size int, sound bool) {
	it, size = splitEntry(b)
	end := size - crc32.Size
	return it, size, size > 0 && binary.BigEndian.Uint32(b[end:]) == crc32.Checksum(b[:end], y.CastagnoliCrcTable)
}

// splitEntry goes by an entry's header alone. size is 0 if that makes no sense.
func splitEntry(b []byte) (it Item, size int) {
	var fields [3]uint64
	start := min(2, len(b))
	for i := range fields {
		n, width := binary.Uvarint(b[start:])
		if width <= 0 || n > uint64(len(b)) {
			return it, 0
		}
		fields[i], start = n, start+width
	}
	middle := start + int(fields[0])
	end := middle + int(fields[1])
	if fields[0] <= versionSize || fields[2] != 0 || end+crc32.Size > len(b) {
		return it, 0
	}
	return Item{b[start:middle], y.ValueStruct{Meta: b[0], UserMeta: b[1], Value: b[middle:end]}}, end + crc32.Size
}

// Values yields the entries of a value log's contents from an offset on, with the places of their values. It
// verifies nothing.
func Values(number uint32, log []byte, from uint32) iter.Seq2[Item, Pointer] {
	return func(yield func(Item, Pointer) bool) {
		for at := from; ; {
			it, size := splitEntry(log[at:])
			if size == 0 || !yield(it, Pointer{number, uint32(size), at}.Value(len(it.Inline()))) {
				return
			}
			at += uint32(size)
		}
	}
}

// Found is an entry of a value log. Its bytes are valid during the visit.
type Found struct {
	Item
	At Pointer
	// Doubtful says that it lies between two damaged places, and so may be just a part of some value
	// that looks like an entry.
	Doubtful bool
}

// ScanLog visits every sound entry of a value log, whose keys have up to 32 bytes, until visit returns
// false. Unlike Badger it goes on after damage, and reports whether there was any.
func ScanLog(dir string, number uint32, visit func(Found) bool) (damaged bool, err error) {
	m, err := mapFile(filepath.Join(dir, LogName(number)))
	if err != nil {
		return false, err
	}
	defer m.close()
	s := scanner{mapped: m, number: number, at: LogHeaderSize, visit: visit}
	for Guard(s.run) != nil {
		s.damaged, s.searching = true, true
		s.at += os.Getpagesize() - s.at%os.Getpagesize()
	}
	return s.damaged, nil
}

type scanner struct {
	mapped
	number                       uint32
	at                           int
	damaged, searching, doubtful bool
	visit                        func(Found) bool
}

func (s *scanner) run() error {
	for s.at < s.used {
		if s.searching && !s.plausible(s.at) {
			s.at++
			continue
		}
		it, size, sound := parseEntry(s.bytes[s.at:])
		switch {
		case sound:
			if s.searching {
				s.searching, s.doubtful = false, !s.runsToEnd(s.at)
			}
			if !s.visit(Found{it, Pointer{s.number, uint32(size), uint32(s.at)}, s.doubtful}) {
				return nil
			}
			s.at += size
		case s.searching:
			s.at++
		case s.skipZeros(s.at) == s.used:
			return nil
		case size > 0 && s.soundAt(s.at+size): // its header is right
			s.damaged, s.at = true, s.at+size
		default:
			s.damaged, s.searching = true, true
		}
	}
	return nil
}

// plausible rules out nearly every offset without computing a checksum.
func (s *scanner) plausible(at int) bool {
	b := s.bytes[at:]
	return len(b) > 2 && b[0] == 0 && b[1] < 4 && versionSize < b[2] && b[2] <= versionSize+32
}

func (s *scanner) soundAt(at int) bool {
	_, _, sound := parseEntry(s.bytes[at:])
	return sound
}

func (s *scanner) runsToEnd(at int) bool {
	for {
		_, size, sound := parseEntry(s.bytes[at:])
		if !sound {
			return s.skipZeros(at) == s.used
		}
		at += size
	}
}

// MemLog is the log of a memtable: the part of the index that is not in a table yet.
type MemLog struct {
	Path   string
	Number int
	// Items are those of the whole transactions up to the first fault, in the order of their writing.
	Items []Item
	end   int // of those
}

// readMemLog reports whether anything follows the whole transactions.
func readMemLog(path string, number int) (l MemLog, ragged bool, err error) {
	l = MemLog{Path: path, Number: number}
	m, err := mapFile(path)
	if err != nil {
		return l, false, err
	}
	defer m.close()
	var contents []byte
	if err := Guard(func() error { contents = bytes.Clone(m.bytes[:min(m.used+crc32.Size, len(m.bytes))]); return nil }); err != nil {
		return l, true, nil // it is damage like any other
	}
	if len(contents) < LogHeaderSize || binary.BigEndian.Uint64(contents) != 0 {
		return l, len(contents) > 0, nil
	}
	var open []Item
	l.end = LogHeaderSize
	for at := l.end; ; {
		it, size, sound := parseEntry(contents[at:])
		if !sound {
			return l, len(bytes.TrimLeft(contents[l.end:], "\x00")) > 0, nil
		}
		if at += size; it.stored.Meta&metaTxnEnd == 0 {
			open = append(open, it)
		}
		if it.stored.Meta&metaInTxn == 0 {
			l.Items, open, l.end = append(l.Items, open...), open[:0], at
		}
	}
}
