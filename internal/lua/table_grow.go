package lua

import (
	"math"
	"math/bits"
)

// maxArrayBits bounds the keys that can be in a table's array.
const maxArrayBits = 26

// slot returns where the value of a key is kept, after making a place for it if need be.
func (t *Table) slot(s *State, key Value) *Value {
	switch {
	case key.IsString():
		s.Work(len(key.Str()))
		key = key.hashed()
	case key.IsNil():
		s.fail("table index is nil")
	case key.IsNumber() && math.IsNaN(key.Float()):
		s.fail("table index is NaN")
	}
	if slot := t.find(key); slot != nil {
		return slot
	}
	return t.add(s, key)
}

// add makes a place for a key that the table does not have.
func (t *Table) add(s *State, key Value) *Value {
	for {
		if i := arrayIndex(key); uint(i) < uint(len(t.array)) {
			return &t.array[i]
		}
		if n := t.claimNode(key); n != nil {
			n.key = key
			return &n.value
		}
		t.rebalance(s, key)
	}
}

// claimNode finds a node for a new key, or returns nil if all are taken. A key that is in another's
// home makes way for it, so that chains stay short even when the table is full.
func (t *Table) claimNode(key Value) *node {
	if len(t.nodes) == 0 {
		return nil
	}
	at := t.home(key)
	home := &t.nodes[at]
	if home.value.IsNil() {
		return home
	}
	for t.free > 0 && !t.nodes[t.free-1].key.IsNil() {
		t.free--
	}
	if t.free == 0 {
		return nil
	}
	link := t.free
	t.free--
	spare := &t.nodes[t.free]

	previous := &t.nodes[t.home(home.key)]
	if previous == home {
		spare.next, home.next = home.next, link
		return spare
	}
	for int(previous.next) != at+1 {
		previous = &t.nodes[previous.next-1]
	}
	previous.next, *spare, *home = link, *home, node{}
	return home
}

// rebalance resizes a full table for one more key. The array becomes the largest power of two that would
// be more than half full, and the nodes take the rest.
func (t *Table) rebalance(s *State, newKey Value) {
	var byBits [maxArrayBits + 1]int // how many keys have an array index of so many bits
	total, integers := 0, 0
	count := func(index int) {
		if total++; uint(index) < 1<<maxArrayBits {
			byBits[bits.Len(uint(index))]++
			integers++
		}
	}
	count(arrayIndex(newKey))
	for i, value := range t.array {
		if !value.IsNil() {
			count(i)
		}
	}
	for i := range t.nodes {
		if n := &t.nodes[i]; !n.value.IsNil() {
			count(arrayIndex(n.key))
		}
	}
	s.Work(t.Slots())

	size, inArray := 0, 0
	for b, below := 0, 0; b <= maxArrayBits && 1<<b/2 < integers; b++ {
		if below += byBits[b]; byBits[b] > 0 && below > 1<<b/2 {
			size, inArray = 1<<b, below
		}
	}
	t.resize(s, size, total-inArray)
}

// resize gives the table an array of the given size, and enough nodes for so many other keys.
func (t *Table) resize(s *State, size, others int) {
	// Both are allocated before anything changes, because allocating can fail.
	oldArray, oldNodes := t.array, t.nodes
	array, nodes := oldArray, s.newNodes(others)
	switch {
	case size > cap(array):
		const usual = 4 // spares a growing list its first moves
		array = s.newValues(max(size, usual))[:size]
		copy(array, oldArray)
	case size < len(array):
		array = s.newValues(size)
		copy(array, oldArray)
	default:
		array = array[:size]
	}
	t.array, t.nodes, t.free = array, nodes, int32(len(nodes))

	for i := size; i < len(oldArray); i++ {
		if !oldArray[i].IsNil() {
			*t.add(s, Int(i+1)) = oldArray[i]
		}
	}
	for i := len(oldNodes) - 1; i >= 0; i-- {
		if n := &oldNodes[i]; !n.value.IsNil() {
			*t.add(s, n.key) = n.value
		}
	}
}

// setList stores the items of a constructor, from the given index of the array on.
func (t *Table) setList(s *State, start int, items []Value) {
	if end := start + len(items); end > len(t.array) {
		t.resize(s, end, len(t.nodes))
	}
	copy(t.array[start:], items)
}
