// Package table is a hash table of packed pages, each of them a storage chunk. It grows and shrinks
// one page at a time (linear hashing), so no operation takes time that depends on its size, and a
// checkpoint writes only the pages that changed. Entries may have deadlines.
//
// A table is part of whatever node encodes it, so that node's WillChange must precede any change.
package table

import (
	"math/bits"
	"math/rand/v2"

	"github.com/zeebo/xxh3"

	"example.org/broker/internal/alarm"
	"example.org/broker/storage"
)

// MaxValue is the size of the largest value that can be packed into a page.
const MaxValue = 1 << 10

// Object is a value that lives outside the pages. It is encoded as a part of its entry's page.
type Object interface {
	Encode(*storage.Encoder)
	storage.Droppable
}

// Entry is what the table holds for a key.
type Entry struct {
	// Kind is the caller's to define, below 16.
	Kind uint8
	// Deadline is positive, or 0 for none. The table only keeps track of it: see Overdue.
	Deadline int64
	// An entry has a packed Value of at most MaxValue bytes, or else an Object. A Value that the table
	// returned keeps its contents until its own entry is put or edited, whatever becomes of the others.
	Value  []byte
	Object Object
}

// Table maps keys to entries.
type Table struct {
	chunks *storage.Chunks
	seed   uint64
	groups []*group
	pages  int

	stamped byte  // hasStamp or 0
	bulging *page // the last that was found to have more than bulgingBytes

	sums
	byDeadline alarm.Queue[*page]
}

// sums are over all pages.
type sums struct {
	count, live, weight int
	withDeadline        int
	deadlineSum         sum
}

// New returns an empty table.
func New(chunks *storage.Chunks) *Table {
	t := &Table{chunks: chunks, seed: rand.Uint64()}
	t.addPage()
	return t
}

// NewStamped is New for a table whose entries have stamps. See Ref.
func NewStamped(chunks *storage.Chunks) *Table {
	t := New(chunks)
	t.stamped = hasStamp
	return t
}

// Len is the number of entries.
func (t *Table) Len() int { return t.count }

// WithDeadline is the number of entries that have a deadline.
func (t *Table) WithDeadline() int { return t.withDeadline }

// Get looks a key up.
func (t *Table) Get(key []byte) (Entry, bool) { return t.Find(key).Entry() }

// Edit is Get for a caller that may go on to change the entry's Object, or its Value in place.
func (t *Table) Edit(key []byte) (Entry, bool) { return t.Open(key).Entry() }

// Put sets a key's entry, and returns the one that it replaces, without its Value. Dropping a replaced
// Object is up to the caller.
func (t *Table) Put(key []byte, entry Entry) (old Entry, replaced bool) {
	_, old, replaced = t.Place(key, entry)
	return old, replaced
}

// Find is Get that returns a Ref.
func (t *Table) Find(key []byte) Ref {
	hash := t.hash(key)
	return t.page(t.pageOf(hash)).ref(hash, key)
}

// Open is Edit that returns a Ref.
func (t *Table) Open(key []byte) Ref {
	hash := t.hash(key)
	number := t.pageOf(hash)
	ref := t.page(number).ref(hash, key)
	if ref.Found() {
		t.open(number)
	}
	return ref
}

// Place is Put that returns a Ref too. A replaced entry passes its stamp on, and a new one's is 0.
func (t *Table) Place(key []byte, entry Entry) (ref Ref, old Entry, replaced bool) {
	hash := t.hash(key)
	p := t.open(t.pageOf(hash))
	t.chunks.Alter()
	t.subtract(p)
	slot, replaced := p.put(hash, key, &entry, &old, t.stamped)
	t.add(p)
	t.track(p, old.Deadline, entry.Deadline)
	if !replaced {
		t.count++
	}
	if moved := t.grow(p); moved {
		return t.Find(key), old, replaced
	}
	return p.refAt(slot), old, replaced
}

// Delete removes a key and returns its entry. Dropping its Object is up to the caller.
func (t *Table) Delete(key []byte) (old Entry, found bool) {
	hash := t.hash(key)
	number := t.pageOf(hash)
	slot, r := t.page(number).find(hash, key)
	if r == nil {
		return old, false
	}
	p := t.open(number)
	t.chunks.Alter()
	t.subtract(p)
	old = p.remove(slot)
	t.add(p)
	t.track(p, old.Deadline, 0)
	t.count--
	t.shrink()
	return old, true
}

func (t *Table) hash(key []byte) uint64 { return xxh3.HashSeed(key, t.seed) }

// pageOf uses as many low bits of the hash as it takes to tell the pages apart.
func (t *Table) pageOf(hash uint64) int {
	mask := uint64(1)<<bits.Len(uint(t.pages-1)) - 1
	if hash&mask >= uint64(t.pages) {
		mask >>= 1
	}
	return int(hash & mask)
}

// depth is the number of low hash bits that the keys of a page share.
func (t *Table) depth(number int) uint8 {
	depth := bits.Len(uint(t.pages - 1))
	if half := 1 << depth >> 1; number < half && number+half >= t.pages {
		depth--
	}
	return uint8(depth)
}

func (t *Table) page(number int) *page { return *t.listing(number) }

// listing is where a page's group has it.
func (t *Table) listing(number int) **page {
	return &t.groups[uint(number)/groupPages].pages[uint(number)%groupPages]
}

// open makes a page ready to be changed.
func (t *Table) open(number int) *page {
	g := t.groups[number/groupPages]
	p := g.pages[number%groupPages]
	if g.Stored() || p.Stored() {
		t.chunks.WillChange(g)
		t.chunks.WillChange(p)
	}
	return p
}
