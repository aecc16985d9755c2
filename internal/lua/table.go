package lua

import (
	"math"
	"unsafe"
)

// Table is a Lua table: an array for the keys from 1 up, and a hash table whose collisions are chained
// through its own nodes. Where a key lands and when the parts are resized decide the order of pairs and
// the length of a table with holes, so both follow Lua 5.1.
type Table struct {
	array []Value
	nodes []node // a power of two, or none
	meta  *Table
	free  int32  // all nodes from here on have been taken
	epoch uint32 // of the last census that counted it

	readOnly bool
}

// A node whose value is nil keeps its key, so that a traversal can go on from it.
type node struct {
	key, value Value
	next       int32 // 1 + the index of the next node in the chain, or 0
}

// Value returns t as a Value.
func (t *Table) Value() Value { return Value{unsafe.Pointer(t), uint64(TypeTable)} }

// Metatable returns the table's metatable, or nil.
func (t *Table) Metatable() *Table { return t.meta }

// SetMetatable sets or removes the metatable.
func (t *Table) SetMetatable(s *State, meta *Table) {
	t.checkWritable(s)
	t.meta = meta
}

// Freeze makes the table read-only, along with its metatable and all tables in it.
func (t *Table) Freeze() {
	if t == nil || t.readOnly {
		return
	}
	t.readOnly = true
	t.meta.Freeze()
	for _, value := range t.All {
		value.Table().Freeze()
	}
}

// Overwrite changes the value of a key that the table has, even if it is read-only.
func (t *Table) Overwrite(key, value Value) { *t.find(key) = value }

func (t *Table) checkWritable(s *State) {
	if t.readOnly {
		s.fail("Attempt to modify a readonly table")
	}
}

// Get returns the value of a key, without asking the metatable.
func (t *Table) Get(key Value) Value {
	if slot := t.find(key); slot != nil {
		return *slot
	}
	return Nil
}

// At is Get for an integer.
func (t *Table) At(i int) Value {
	if uint(i-1) < uint(len(t.array)) {
		return t.array[i-1]
	}
	return t.Get(Int(i))
}

// Set sets the value of a key, without asking the metatable.
func (t *Table) Set(s *State, key, value Value) {
	t.checkWritable(s)
	*t.slot(s, key) = value
}

// SetAt is Set for an integer.
func (t *Table) SetAt(s *State, i int, value Value) {
	if uint(i-1) < uint(len(t.array)) && !t.readOnly {
		t.array[i-1] = value
	} else {
		t.Set(s, Int(i), value)
	}
}

// Len is the # operator: an index that has a value and is followed by nil, or 0.
func (t *Table) Len() int {
	present, absent := 0, len(t.array)
	if absent == 0 || !t.array[absent-1].IsNil() {
		if len(t.nodes) == 0 {
			return absent
		}
		for present, absent = absent, absent+1; !t.At(absent).IsNil(); present, absent = absent, 2*absent {
			if 2*absent > math.MaxInt32 {
				return t.firstGap()
			}
		}
	}
	for absent-present > 1 {
		if middle := (present + absent) / 2; t.At(middle).IsNil() {
			absent = middle
		} else {
			present = middle
		}
	}
	return present
}

func (t *Table) firstGap() (n int) {
	for !t.At(n + 1).IsNil() {
		n++
	}
	return n
}

// Next returns the pair that follows a key, the first pair for nil, and nil after the last.
func (t *Table) Next(s *State, after Value) (key, value Value) {
	start := 0
	if i := arrayIndex(after); uint(i) < uint(len(t.array)) {
		start = i + 1
	} else if !after.IsNil() {
		s.Read(after)
		if start = t.locate(after) + 1; start == 0 {
			s.fail("invalid key to 'next'")
		}
		start += len(t.array)
	}
	key, value, end := t.pairFrom(start)
	s.Work(end - start)
	return key, value
}

// All iterates over the pairs, in the order of Next.
func (t *Table) All(yield func(key, value Value) bool) {
	for key, value, at := t.pairFrom(0); !key.IsNil() && yield(key, value); {
		key, value, at = t.pairFrom(at + 1)
	}
}

// Slots returns how many places All goes through, which can be far more than there are pairs.
func (t *Table) Slots() int { return len(t.array) + len(t.nodes) }

// Count returns the number of pairs.
func (t *Table) Count() (n int) {
	for range t.All {
		n++
	}
	return n
}

// pairFrom returns the first pair at or after a position, which counts the array and then the nodes.
func (t *Table) pairFrom(start int) (key, value Value, at int) {
	for at = start; at < len(t.array); at++ {
		if value := t.array[at]; !value.IsNil() {
			return Int(at + 1), value, at
		}
	}
	for ; at-len(t.array) < len(t.nodes); at++ {
		if n := &t.nodes[at-len(t.array)]; !n.value.IsNil() {
			return n.key, n.value, at
		}
	}
	return Nil, Nil, at
}

// arrayIndex returns where a key would be in an endless array, which is negative if it has no place there.
func arrayIndex(key Value) int {
	if i := int(int32(key.Float())); key.IsNumber() && float64(i) == key.Float() {
		return i - 1
	}
	return -1
}

// find returns where the value of a key is kept, or nil.
func (t *Table) find(key Value) *Value {
	if i := arrayIndex(key); uint(i) < uint(len(t.array)) {
		return &t.array[i]
	}
	if i := t.locate(key); i >= 0 {
		return &t.nodes[i].value
	}
	return nil
}

// locate returns the index of a key's node, or -1.
func (t *Table) locate(key Value) int {
	switch {
	case len(t.nodes) == 0 || key.IsNil():
		return -1
	case key.IsString():
		return t.locateString(key.hashed())
	}
	i := t.home(key)
	for i >= 0 && !t.nodes[i].key.Equals(key) {
		i = int(t.nodes[i].next) - 1
	}
	return i
}

// locateString is locate for a string that has its hash.
func (t *Table) locateString(key Value) int {
	for i := int(key.hash()) & (len(t.nodes) - 1); uint(i) < uint(len(t.nodes)); {
		n := &t.nodes[i]
		if n.key.bits == key.bits && (n.key.pointer == key.pointer || !n.key.IsNumber() && n.key.Str() == key.Str()) {
			return i
		}
		i = int(n.next) - 1
	}
	return -1
}

// field is Get for a string that has its hash.
func (t *Table) field(key Value) Value {
	if i := t.locateString(key); i >= 0 {
		return t.nodes[i].value
	}
	return Nil
}

// home returns the node at which the chain for a key begins. A string must have its hash.
func (t *Table) home(key Value) int {
	mask := uint32(len(t.nodes) - 1)
	switch key.Type() {
	case TypeString, TypeBoolean:
		return int(key.hash() & mask)
	case TypeNumber:
		if key.Float() == 0 {
			return 0
		}
		return int((uint32(key.bits) + uint32(key.bits>>32)) % (mask | 1))
	}
	return int(uint32(uintptr(key.pointer)) % (mask | 1))
}
