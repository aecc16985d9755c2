package table

import (
	"bytes"
	"slices"

	"example.org/broker/storage"
)

// Builder makes a table of many entries, faster than putting each (BenchmarkBuild, BenchmarkFill). It sorts
// them into lots by their hashes, and then fills the pages of one lot at a time: within the processor's
// cache, and without a split.
type Builder struct {
	table       *Table
	lots        [lots]lot
	unpacked    []keyedEntry // those that a record cannot hold by itself
	count, size int          // of the records in lots
}

const (
	lots      = 64
	blockSize = 16 << 10
)

// lot is blocks of records.
type lot struct {
	full [][]byte
	open []byte
}

type keyedEntry struct {
	key []byte
	Entry
}

// NewBuilder begins a table.
func NewBuilder(chunks *storage.Chunks) *Builder { return &Builder{table: New(chunks)} }

// Add is Put for the table to come.
func (b *Builder) Add(key []byte, entry *Entry) {
	if len(key) > maxPackedKey || entry.Object != nil {
		b.unpacked = append(b.unpacked, keyedEntry{bytes.Clone(key), Entry{entry.Kind, entry.Deadline, bytes.Clone(entry.Value), entry.Object}})
		return
	}
	l, flags := &b.lots[b.table.hash(key)%lots], flagsOf(entry)
	size := recordSize(flags, key, entry.Value)
	if len(l.open)+size > blockSize {
		l.full, l.open = append(l.full, l.open), make([]byte, 0, blockSize)
	}
	start := len(l.open)
	l.open = slices.Grow(l.open, size)[:start+size]
	record(l.open[start:]).fill(flags, entry.Deadline, key, entry.Value)
	b.count++
	b.size += size
}

// Table ends the building. Of a key that was added twice, it has either entry.
func (b *Builder) Table() *Table {
	t := b.table
	// Only a power of two gives every page the same share of the hashes.
	for t.pages*splitAbove < b.count+len(b.unpacked) || t.pages&(t.pages-1) != 0 {
		t.addPage()
	}
	for i, l := range &b.lots {
		b.lots[i] = lot{}
		for number := i; number < t.pages; number += lots {
			t.page(number).contents = newContents(t.depth(number), b.count/t.pages, b.size/t.pages)
		}
		for _, block := range append(l.full, l.open) {
			for r := record(block); len(r) > 0; r = r[r.size():] {
				t.adopt(r)
			}
		}
	}
	for _, e := range b.unpacked {
		t.Place(e.key, e.Entry)
	}
	return t
}

// adopt adds a record that holds nothing outside to a table that was never stored, unless its key is there.
func (t *Table) adopt(r record) {
	hash := t.hash(r.packedKey())
	p := t.page(t.pageOf(hash))
	if _, taken := p.find(hash, r.packedKey()); taken == nil {
		p.adopt(hash, nil, r)
		t.track(p, 0, r.deadline())
		t.count++
		t.live += r.size()
	}
}
