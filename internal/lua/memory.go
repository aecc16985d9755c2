package lua

import (
	"math/bits"
	"unsafe"
)

const (
	valueSize    = int(unsafe.Sizeof(Value{}))
	nodeSize     = int(unsafe.Sizeof(node{}))
	tableSize    = int(unsafe.Sizeof(Table{}))
	functionSize = int(unsafe.Sizeof(Function{}))
	frameSize    = int(unsafe.Sizeof(frame{}))
	threadSize   = int(unsafe.Sizeof(Coroutine{}))
)

// A slab hands out pieces of one allocation, and goes to the heap once that is used up.
type slab[T any] struct {
	items []T
	used  int
}

func (s *slab[T]) take(n int) []T {
	end := s.used + n
	if end > len(s.items) {
		return make([]T, n)
	}
	piece := s.items[s.used:end:end]
	s.used = end
	return piece
}

func (s *slab[T]) reset() {
	clear(s.items[:s.used])
	s.used = 0
}

// region is where a State allocates first. Without Recycle it is empty.
type region struct {
	bytes     slab[byte]
	values    slab[Value]
	nodes     slab[node]
	tables    slab[Table]
	functions slab[Function]
}

// Recycle promises that from now on nothing that a script makes is used after the next Reset. The same
// memory then serves run after run, and an ordinary script leaves the garbage collector nothing to do.
func (s *State) Recycle() {
	s.region = region{
		bytes:     slab[byte]{items: make([]byte, 64<<10)},
		values:    slab[Value]{items: make([]Value, 4096)},
		nodes:     slab[node]{items: make([]node, 1024)},
		tables:    slab[Table]{items: make([]Table, 512)},
		functions: slab[Function]{items: make([]Function, 256)},
	}
}

func (r *region) reset() {
	r.bytes.reset()
	r.values.reset()
	r.nodes.reset()
	r.tables.reset()
	r.functions.reset()
}

// LimitMemory bounds MemoryInUse.
func (s *State) LimitMemory(bytes int) { s.limit, s.credit = bytes, min(s.credit, bytes) }

// Charge must precede the allocation of n bytes for a script. It raises an error if they are too many.
func (s *State) Charge(n int) {
	s.frames[len(s.frames)-1].held += n
	s.Work(n)
	if s.credit -= n; s.credit < 0 {
		s.checkMemory(n)
	}
}

// checkMemory finds out how much of what was charged is still in use. To keep that rare, a script close
// to the limit may pass it by an eighth before the next check.
func (s *State) checkMemory(wanted int) {
	top := &s.frames[len(s.frames)-1]
	top.held -= wanted
	left := s.limit - s.MemoryInUse() - wanted
	if s.credit = max(left, s.limit/8); left < 0 {
		s.credit = 0
		s.OutOfMemory()
	}
	top.held += wanted
}

// OutOfMemory raises the error of a script that has reached its limit.
func (s *State) OutOfMemory() { s.Raise(String("not enough memory")) }

// NewTable returns a table with room for so many items and so many other keys.
func (s *State) NewTable(items, others int) *Table {
	s.Charge(tableSize)
	t := &s.region.tables.take(1)[0]
	t.array, t.nodes = s.newValues(items), s.newNodes(others)
	t.free = int32(len(t.nodes))
	return t
}

// NewString returns a copy of b.
func (s *State) NewString(b []byte) Value {
	own := s.newBytes(len(b))
	copy(own, b)
	return stringOf(own)
}

// CopyString is NewString for a string, such as a part of another: that must not keep the whole alive.
func (s *State) CopyString(text string) Value { return s.NewString(String(text).Bytes()) }

// ToString returns v if it is a string, and its text if it is a number.
func (s *State) ToString(v Value) (Value, bool) {
	if v.IsNumber() {
		var scratch [32]byte
		return s.NewString(AppendNumber(scratch[:0], v.Float())), true
	}
	return v, v.IsString()
}

// stringOf makes a string of bytes that will not change.
func stringOf(b []byte) Value { return String(unsafe.String(unsafe.SliceData(b), len(b))) }

func (s *State) newBytes(n int) []byte {
	if n > MaxString {
		s.OutOfMemory()
	}
	s.Charge(n)
	return s.region.bytes.take(n)
}

func (s *State) newValues(n int) []Value {
	if n == 0 {
		return nil
	}
	s.Charge(n * valueSize)
	return s.region.values.take(n)
}

func (s *State) newNodes(keys int) []node {
	if keys == 0 {
		return nil
	}
	n := 1 << bits.Len(uint(keys-1))
	s.Charge(n * nodeSize)
	return s.region.nodes.take(n)
}

func (s *State) newCell(v Value) Value {
	cell := &s.newValues(1)[0]
	*cell = v
	return Value{unsafe.Pointer(cell), uint64(typeCell)}
}

func (s *State) newFunction(upvalues int) *Function {
	s.Charge(functionSize)
	f := &s.region.functions.take(1)[0]
	f.upvalues = s.newValues(upvalues)
	return f
}

// Buffer builds a string within the limit on memory.
type Buffer struct {
	state *State
	bytes []byte
}

// NewBuffer returns an empty buffer.
func (s *State) NewBuffer() Buffer { return Buffer{state: s} }

// Len returns the number of bytes so far.
func (b *Buffer) Len() int { return len(b.bytes) }

// Grow makes room for n more bytes.
func (b *Buffer) Grow(n int) {
	if cap(b.bytes)-len(b.bytes) < n {
		b.move(len(b.bytes) + n)
	}
}

func (b *Buffer) move(needed int) {
	s, old := b.state, b.bytes
	b.bytes = s.newBytes(max(needed, min(2*cap(old), MaxString), 64))[:len(old)]
	copy(b.bytes, old)
	s.frames[len(s.frames)-1].held -= cap(old)
}

// Add appends a string.
func (b *Buffer) Add(s string) {
	b.Grow(len(s))
	b.bytes = append(b.bytes, s...)
}

// AddBytes appends bytes.
func (b *Buffer) AddBytes(bytes ...byte) {
	b.Grow(len(bytes))
	b.bytes = append(b.bytes, bytes...)
}

// AddValue appends a string or a number, and reports false for any other value.
func (b *Buffer) AddValue(v Value) bool {
	switch {
	case v.IsString():
		b.Add(v.Str())
	case v.IsNumber():
		var scratch [32]byte
		b.AddBytes(AppendNumber(scratch[:0], v.Float())...)
	default:
		return false
	}
	return true
}

// Value returns the string so far.
func (b *Buffer) Value() Value { return stringOf(b.bytes) }
