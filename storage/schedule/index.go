package schedule

import (
	"bytes"
	"slices"

	"example.org/broker/storage"
	"example.org/broker/storage/chain"
)

// index finds an item's place by its ID. Each element is an ID and a place.
//
// The nuids of one process ascend, so new entries all land in one segment. But items leave in order of
// time, and deleting each one's entry would touch another segment each. Such entries stay, pointing at
// nothing, until a sweep comes by.
type index struct {
	chain.Chain
	swept int // where the next sweep begins
}

func newIndex(chunks *storage.Chunks) index { return index{Chain: chain.New(chunks, IDSize)} }

func (x *index) add(id []byte, place Place) {
	entry := place.append(append(make([]byte, 0, IDSize+placeSize), id...))
	if x.Len() == 0 || bytes.Compare(x.At(x.Len() - 1)[:IDSize], id) < 0 {
		x.Append(entry)
	} else if position, stale := x.Search(id); stale == nil {
		x.Insert(position, entry)
	} else {
		x.Replace(position, entry)
	}
}

func (x *index) find(id []byte) (position int, place Place, found bool) {
	position, entry := x.Search(id)
	if entry == nil {
		return 0, place, false
	}
	return position, parsePlace(entry[IDSize:]), true
}

// sweep looks at a few entries if most are stale, and deletes those that point before the first item.
func (x *index) sweep(items int, first Place) {
	const step = 128
	if x.Len() < 2*items+step {
		return
	}
	if x.swept >= x.Len() {
		x.swept = 0
	}
	start, end := x.swept, min(x.swept+step, x.Len())
	x.swept = end
	defer storage.CatchDamage(new(error)) // stale entries do no harm, and the items do not need the index

	var few [step]int
	stale := few[:0]
	for at := x.Seek(start); at.Position() < end; at.Next() {
		if parsePlace(at.Element()[IDSize:]).compare(first) < 0 {
			stale = append(stale, at.Position())
		}
	}
	for _, position := range slices.Backward(stale) {
		x.Delete(position, 1)
		x.swept--
	}
}
