package lua

import "unsafe"

// A string this long is counted once, however often it is referred to. Remembering a shorter one would
// cost more than it does.
const countOnceFrom = 128

// census adds up the memory that can be reached. Go's collector frees the rest, but cannot tell whose it is.
type census struct {
	epoch   uint32
	bytes   int
	pending []Value
	seen    map[unsafe.Pointer]bool // long strings, and code that scripts loaded
}

// MemoryInUse returns about how many bytes the running script can reach. It takes time in proportion.
func (s *State) MemoryInUse() int {
	s.epoch++
	c := census{epoch: s.epoch, seen: map[unsafe.Pointer]bool{}}
	c.add(s.Globals.Value())
	c.addThread(&s.thread)
	if s.running != nil {
		c.add(s.running.Value())
	}
	if s.Kept != nil {
		for v := range s.Kept {
			c.add(v)
		}
	}
	for len(c.pending) > 0 {
		last := len(c.pending) - 1
		v := c.pending[last]
		c.pending = c.pending[:last]
		c.visit(v)
	}
	s.Work(c.bytes)
	return c.bytes
}

func (c *census) add(values ...Value) {
	for _, v := range values {
		var epoch *uint32
		switch v.Type() {
		case TypeString:
			if size := len(v.Str()); size < countOnceFrom || c.isNew(v.pointer) {
				c.bytes += size
			}
		case typeCell:
			c.bytes += valueSize
			c.add(*v.cell())
		case TypeTable:
			epoch = &v.Table().epoch
		case TypeFunction:
			epoch = &v.Function().epoch
		case TypeThread:
			epoch = &v.Coroutine().epoch
		}
		if epoch != nil && *epoch != c.epoch {
			*epoch = c.epoch
			c.pending = append(c.pending, v)
		}
	}
}

func (c *census) isNew(p unsafe.Pointer) bool {
	seen := c.seen[p]
	c.seen[p] = true
	return !seen
}

func (c *census) visit(v Value) {
	switch v.Type() {
	case TypeTable:
		t := v.Table()
		c.bytes += tableSize + cap(t.array)*valueSize + len(t.nodes)*nodeSize
		c.add(t.array...)
		for i := range t.nodes {
			c.add(t.nodes[i].key, t.nodes[i].value)
		}
		if t.meta != nil {
			c.add(t.meta.Value())
		}
	case TypeFunction:
		f := v.Function()
		c.bytes += functionSize + len(f.upvalues)*valueSize
		c.add(f.upvalues...)
		if f.proto != nil && c.isNew(unsafe.Pointer(f.proto.chunk)) {
			c.bytes += f.proto.chunk.size
		}
	case TypeThread:
		co := v.Coroutine()
		c.addThread(&co.thread)
		if co.resumer != nil {
			c.add(co.resumer.Value())
		}
	}
}

func (c *census) addThread(t *thread) {
	c.bytes += threadSize + len(t.stack)*valueSize + cap(t.frames)*frameSize
	c.add(t.stack[:t.used]...) // what finished calls left behind keeps its memory too
	for i := range t.frames {
		if f := &t.frames[i]; f.function != nil && f.function.native != nil {
			c.bytes += f.held
		}
	}
}
