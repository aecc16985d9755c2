package schedule

import (
	"bytes"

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
	for left := min(step, x.Len()-x.swept); left > 0; left-- {
		if parsePlace(x.At(x.swept)[IDSize:]).compare(first) < 0 {
			x.Delete(x.swept, 1)
		} else {
			x.swept++
		}
	}
}
