// Package rawbadger reads the files of a Badger directory without opening it.
//
// Badger cannot be asked whether a directory is sound. Opening one cuts its logs off at the first fault
// and deletes the tables that its MANIFEST lacks; some faults make it panic or spin, and the others read
// as missing keys. This package changes nothing until Tidy, and names the file of each fault.
//
// It knows the layout of Badger 4 without compression, encryption or expiry.
package rawbadger

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/skl"
	"github.com/dgraph-io/badger/v4/table"
	"github.com/dgraph-io/badger/v4/y"

	"example.org/broker/storage/disk"
)

// Dir is what can be read of a directory. One goroutine at a time may use it.
type Dir struct {
	Path string
	// Faults are damage for certain. Doubts are what a crash may have left just as well: only the caller
	// can tell, by whether anything that was durable is missing.
	Faults, Doubts []error
	// MemLogs are in the order of their writing.
	MemLogs []MemLog
	// Logs has the size of each value log.
	Logs map[uint32]int64

	listing  listing
	mappings []mapped
	levels   map[uint32][]*table.Table
	memtable *skl.Skiplist
	index    y.Iterator

	log       *os.File // the value log that was read last
	logNumber uint32
}

// Open reads a directory's index. Damage is no error here, and neither is a missing directory.
func Open(path string) (*Dir, error) {
	d := &Dir{Path: path, Logs: map[uint32]int64{}, levels: map[uint32][]*table.Table{}}
	entries, err := os.ReadDir(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	files := map[string]map[uint64]fs.DirEntry{".vlog": {}, ".mem": {}, ".sst": {}}
	for _, entry := range entries {
		ext := filepath.Ext(entry.Name())
		if number, err := strconv.ParseUint(strings.TrimSuffix(entry.Name(), ext), 10, 64); err == nil && files[ext] != nil {
			files[ext][number] = entry
		}
	}
	if err := errors.Join(d.readTables(files[".sst"]), d.readMemLogs(files[".mem"]), d.sizeLogs(files[".vlog"])); err != nil {
		d.Close()
		return nil, err
	}
	d.index = table.NewMergeIterator(append([]y.Iterator{d.memtable.NewUniIterator(false)}, iterators(d.levels)...), false)
	return d, nil
}

// Close invalidates every Item.
func (d *Dir) Close() {
	for _, m := range d.mappings {
		m.close()
	}
	if d.mappings = nil; d.log != nil {
		d.log.Close()
	}
}

func (d *Dir) file(name string) string { return filepath.Join(d.Path, name) }

func (d *Dir) readTables(present map[uint64]fs.DirEntry) error {
	path := d.file(badger.ManifestFilename)
	contents, err := os.ReadFile(path)
	missing := errors.Is(err, fs.ErrNotExist)
	if err != nil && !missing {
		return err
	}
	d.listing = parseManifest(contents)
	if id := d.listing.flushed; id != 0 && present[id] == nil { // Badger does not sync the name first
		d.listing.dropFlushed()
		d.Doubts = append(d.Doubts, disk.Damaged(d.file(table.IDToFilename(id)), "it is missing"))
	}
	unlisted := maps.Clone(present)
	for _, id := range slices.Sorted(maps.Keys(d.listing.levels)) {
		delete(unlisted, id)
		if err := d.readTable(id, present[id] != nil); err != nil {
			return err
		}
	}
	switch {
	case missing:
		d.Doubts = append(d.Doubts, disk.Damaged(path, "it is missing"))
	case d.listing.end == 0 || d.listing.end < len(contents):
		d.Doubts = append(d.Doubts, disk.Damaged(path, "it is not sound from offset %d on", d.listing.end))
	case len(unlisted) > 0:
		d.Doubts = append(d.Doubts, disk.Damaged(path, "it lacks some tables, as if it were shortened"))
	}
	return nil
}

func (d *Dir) readTable(id uint64, present bool) error {
	path := d.file(table.IDToFilename(id))
	if !present {
		d.Faults = append(d.Faults, disk.Damaged(path, "it is missing"))
		return nil
	}
	m, err := mapFile(path)
	if err != nil {
		return err
	}
	d.mappings = append(d.mappings, m)
	if t, sound := openTable(m, id); sound {
		d.levels[d.listing.levels[id]] = append(d.levels[d.listing.levels[id]], t)
	} else {
		d.Faults = append(d.Faults, disk.Damaged(path, "wrong checksum"))
	}
	return nil
}

// VerifyTable checks one table, which may be in use.
func VerifyTable(dir string, id uint64) error {
	d := Dir{Path: dir, levels: map[uint32][]*table.Table{}}
	defer d.Close()
	return errors.Join(d.readTable(id, true), errors.Join(d.Faults...))
}

func (d *Dir) readMemLogs(present map[uint64]fs.DirEntry) error {
	size := 4 * skl.MaxNodeSize
	for _, number := range slices.Sorted(maps.Keys(present)) {
		l, ragged, err := readMemLog(d.file(present[number].Name()), int(number))
		if err != nil {
			return err
		}
		if ragged {
			d.Doubts = append(d.Doubts, disk.Damaged(l.Path, "it is not sound from offset %d on", l.end))
		}
		d.MemLogs = append(d.MemLogs, l)
		size += l.end + len(l.Items)*(skl.MaxNodeSize+8)
	}
	d.memtable = skl.NewSkiplist(int64(size))
	for _, l := range d.MemLogs {
		for _, it := range l.Items {
			d.memtable.Put(it.versioned, it.stored)
		}
	}
	return nil
}

func (d *Dir) sizeLogs(present map[uint64]fs.DirEntry) error {
	for number, entry := range present {
		info, err := entry.Info()
		if err != nil {
			return err
		}
		d.Logs[uint32(number)] = info.Size()
	}
	return nil
}

// Get looks a key up. The item is valid until the next use of the index.
func (d *Dir) Get(key []byte) (Item, bool) { return seek(d.index, key) }

// GetFlushed is Get in the tables alone.
func (d *Dir) GetFlushed(key []byte) (Item, bool) {
	if len(d.levels) == 0 {
		return Item{}, false
	}
	return seek(table.NewMergeIterator(iterators(d.levels), false), key)
}

func seek(index y.Iterator, key []byte) (Item, bool) {
	if index.Seek(y.KeyWithTs(key, math.MaxUint64)); !index.Valid() {
		return Item{}, false
	}
	it := Item{index.Key(), index.Value()}
	return it, bytes.Equal(it.Key(), key) && !it.deleted()
}

// Live yields the newest version of each key, unless that deletes it. Each is valid until the next.
func (d *Dir) Live(yield func(Item) bool) {
	var last []byte
	for d.index.Rewind(); d.index.Valid(); d.index.Next() {
		if versioned := d.index.Key(); !y.SameKey(versioned, last) {
			last = append(last[:0], versioned...)
			if it := (Item{versioned, d.index.Value()}); !it.deleted() && !yield(it) {
				return
			}
		}
	}
}

// Since visits what was written from a version on, in no order. It reads only the tables that have some of it.
func (d *Dir) Since(version uint64, visit func(Item)) {
	sources := []y.Iterator{d.memtable.NewUniIterator(false)}
	for _, level := range d.levels {
		for _, t := range level {
			if t.MaxVersion() >= version {
				sources = append(sources, t.NewIterator(table.NOCACHE))
			}
		}
	}
	for _, source := range sources {
		for source.Rewind(); source.Valid(); source.Next() {
			if y.ParseTs(source.Key()) >= version {
				visit(Item{source.Key(), source.Value()})
			}
		}
	}
}

// Value returns an item's value, which the caller may keep.
func (d *Dir) Value(it Item) ([]byte, error) {
	if at, elsewhere := it.Pointer(); elsewhere {
		return d.ValueAt(it.Key(), at)
	}
	return bytes.Clone(it.Inline()), nil
}

// ValueAt reads a key's value from a value log.
func (d *Dir) ValueAt(key []byte, at Pointer) ([]byte, error) {
	if err := d.Holds(at); err != nil {
		return nil, err
	}
	path := d.file(LogName(at.Log))
	if d.log == nil || d.logNumber != at.Log {
		f, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		if d.log != nil {
			d.log.Close()
		}
		d.log, d.logNumber = f, at.Log
	}
	entry := make([]byte, at.Size)
	if _, err := d.log.ReadAt(entry, int64(at.Offset)); err != nil {
		return nil, disk.Damaged(path, "at offset %d: %v", at.Offset, errors.Unwrap(err))
	}
	it, _, sound := parseEntry(entry)
	if !sound || !bytes.Equal(it.Key(), key) {
		return nil, disk.Damaged(path, "wrong checksum at offset %d", at.Offset)
	}
	return it.Inline(), nil
}

// Holds returns an error unless a value log reaches as far as a pointer.
func (d *Dir) Holds(at Pointer) error {
	size, present := d.Logs[at.Log]
	if present && size < at.End() {
		return disk.Damaged(d.file(LogName(at.Log)), "it has %d bytes of at least %d", size, at.End())
	} else if !present {
		return disk.Damaged(d.file(LogName(at.Log)), "it is missing")
	}
	return nil
}

// CheckHeader returns an error unless Badger can open a value log.
func (d *Dir) CheckHeader(number uint32) error {
	f, err := os.Open(d.file(LogName(number)))
	if err != nil {
		return err
	}
	defer f.Close()
	var header [LogHeaderSize]byte
	if _, err := io.ReadFull(f, header[:]); err != nil || binary.BigEndian.Uint64(header[:]) != 0 {
		return disk.Damaged(f.Name(), "its header is wrong")
	}
	return nil
}
