package table

import "example.org/broker/storage"

// NewSized is New for a table that is about to get this many entries, with keys and values of these
// average sizes. Filling it splits no page, and moves few.
func NewSized(chunks *storage.Chunks, entries, keySize, valueSize int) *Table {
	t := New(chunks)
	// Only a power of two gives every page the same share of the hashes.
	for t.pages*splitAbove < entries || t.pages&(t.pages-1) != 0 {
		t.addPage()
	}
	share := entries / t.pages
	for number := range t.pages {
		t.page(number).contents = newContents(share, share*(headerSize+min(keySize, maxPackedKey)+valueSize))
	}
	return t
}
