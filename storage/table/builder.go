package table

import (
	"bytes"
	"slices"

	"example.org/broker/storage"
)

// Builder makes a table of many entries, faster than putting each (BenchmarkBuild, BenchmarkFill). It sorts
// them into lots by their hashes, and then one lot at a time into its pages: within the processor's
// cache, and without a split.
type Builder struct {
	table    *Table
	lots     [lots]lot
	unpacked []keyedEntry // those that a record cannot hold by itself
	count    int          // of the records in lots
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

type hashedRecord struct {
	hash uint64
	record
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
}

// Table ends the building. Of a key that was added twice, it has either entry.
func (b *Builder) Table() *Table {
	t := b.table
	// Only a power of two gives every page the same share of the hashes.
	for t.pages*splitAbove < b.count+len(b.unpacked) || t.pages&(t.pages-1) != 0 {
		t.addPage()
	}
	rounds := min(lots, t.pages)
	byPage := make([][]hashedRecord, t.pages/rounds)
	for round := range rounds {
		for i := round; i < lots; i += rounds {
			for r := range b.lots[i].drain {
				hash := t.hash(r.packedKey())
				list := &byPage[t.pageOf(hash)/lots]
				*list = append(*list, hashedRecord{hash, r})
			}
		}
		for i, list := range byPage {
			t.fill(round+i*lots, list)
			byPage[i] = list[:0]
		}
	}
	for _, e := range b.unpacked {
		t.Place(e.key, e.Entry)
	}
	return t
}

// drain yields the records, and leaves the lot empty.
func (l *lot) drain(yield func(record) bool) {
	full, open := l.full, l.open
	*l = lot{}
	for _, block := range append(full, open) {
		for r := record(block); len(r) > 0; r = r[r.size():] {
			if !yield(r) {
				return
			}
		}
	}
}

// fill gives a new page all its records, which hold nothing outside.
func (t *Table) fill(number int, records []hashedRecord) {
	p, size := t.page(number), 0
	for _, h := range records {
		size += h.size()
	}
	p.contents = newContents(t.depth(number), len(records), size)
	for _, h := range records {
		if slot, repeated := p.find(h.hash, h.packedKey()); repeated == nil {
			address, r := p.take(h.size())
			copy(r, h.record)
			p.point(slot, p.tagOf(h.hash), address)
			p.count++
			t.track(p, 0, h.deadline())
		}
	}
	p.becalm()
	t.count += p.count
	t.add(p)
}
