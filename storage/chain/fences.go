package chain

import (
	"encoding/binary"
	"sort"
)

// fence is what a search needs to know of one child of a branch. The children and their keys lie all over memory,
// and to wait for each in turn was most of a search's time (BenchmarkMillionPending).
//
// A branch gets its fences at the first search. A change to a child's count or low must be followed by mend, and
// a change of the children themselves by dropping the aids.
type fence struct {
	low   prefix
	count int
}

// prefix is the start of a key, filled up with zeros. Unless two are equal, they are in the order of their keys.
type prefix struct{ high, low uint64 }

func prefixOf(key []byte) prefix {
	var start [16]byte
	copy(start[:], key)
	return prefix{binary.BigEndian.Uint64(start[:]), binary.BigEndian.Uint64(start[8:])}
}

// aids speed up the searches of a branch.
type aids struct {
	fences []fence
	finger // if it is the root
}

func (n *node) aided() *aids {
	if n.aids == nil {
		n.aids = &aids{fences: make([]fence, len(n.children))}
		for k := range n.children {
			n.mend(k)
		}
	}
	return n.aids
}

func (n *node) mend(k int) {
	if n.aids != nil {
		n.aids.fences[k] = fence{prefixOf(n.children[k].low), n.children[k].count}
	}
}

// recount follows a change below a branch's k-th child that left all lows as they were.
func (n *node) recount(k, count, bytes int) {
	n.count += count
	n.bytes += bytes
	if n.aids != nil {
		n.aids.fences[k].count += count
	}
}

// childFor returns the last child whose low is at most a key, or else the first.
func (n *node) childFor(key []byte, start prefix) int {
	fences := n.aided().fences
	return sort.Search(len(fences)-1, func(k int) bool {
		switch low := fences[k+1].low; {
		case start.high != low.high:
			return start.high < low.high
		case start.low != low.low:
			return start.low < low.low
		}
		return less(key, n.children[k+1].low)
	})
}

// countBefore is the number of elements in the first k children.
func (n *node) countBefore(k int) (count int) {
	fences := n.aided().fences
	if k <= len(fences)/2 {
		for i := range fences[:k] {
			count += fences[i].count
		}
		return count
	}
	for i := k; i < len(fences); i++ {
		count += fences[i].count
	}
	return n.count - count
}
