package table

import (
	"math/bits"
	"slices"
)

// slabs hold a page's records. No byte of them is used twice, so what a caller has of a record stays as it
// is when the record goes or moves.
//
// A page that grows gets another small slab, so its records rarely move before it is split. Moving them to a
// larger slab each time would allocate more than twice as much, and leave the heap full of holes (BenchmarkFill).
type slabs struct {
	live int   // bytes that records use
	held int32 // bytes that all slabs have
	last uint8 // is the one being filled
	wide uint8 // bits that an offset takes from the slab's number, in an outsize page
	each [maxSlabs][]byte
}

// An address is the number of a slab, and then an offset in it.
const (
	addressBits = 22
	addressMask = 1<<addressBits - 1

	slabBits   = 3
	maxSlabs   = 1 << slabBits
	offsetBits = addressBits - slabBits
)

// newSlabs has room for at least size bytes in its first slab.
func newSlabs(size int) slabs {
	first := slices.Grow([]byte(nil), size)
	wide := min(bits.Len(uint(cap(first))>>offsetBits), slabBits)
	return slabs{held: int32(cap(first)), wide: uint8(wide), each: [maxSlabs][]byte{first}}
}

func (s *slabs) shift() uint8 { return (offsetBits + s.wide) % 32 }

// locate returns the slab of an address, and the offset in it.
func (s *slabs) locate(address uint32) (slab []byte, offset uint32) {
	return s.each[address>>s.shift()%maxSlabs], address & (1<<s.shift() - 1)
}

func (s *slabs) at(address uint32) record {
	slab, offset := s.locate(address)
	return slab[offset:]
}

// end is the address of the next record, if it fits.
func (s *slabs) end() uint32 { return uint32(s.last)<<s.shift() + uint32(len(s.each[s.last])) }

func (s *slabs) fits(size int) bool { return cap(s.each[s.last])-len(s.each[s.last]) >= size }

// extend adds a slab, or reports false if it is time to leave the dead ones behind instead.
func (s *slabs) extend(size int) bool {
	if s.wasteful() || s.live == 0 || s.last+1 == maxSlabs>>s.wide {
		return false
	}
	s.last++
	s.each[s.last] = slices.Grow([]byte(nil), size)
	s.held += int32(cap(s.each[s.last]))
	return true
}

func (s *slabs) wasteful() bool { return int(s.held)-s.live > s.live/4 }

// cloneSlabs keeps the addresses.
func (s slabs) cloneSlabs() slabs {
	s.held = 0
	for i, slab := range s.each[:s.last+1] {
		s.each[i] = slices.Clone(slab)
		s.held += int32(cap(s.each[i]))
	}
	return s
}

// take returns room, all zeros, for a record that fits.
func (s *slabs) take(size int) (address uint32, r record) {
	slab := &s.each[s.last]
	start := len(*slab)
	if address = s.end(); address >= addressMask {
		panic("table: a page is too large")
	}
	*slab = (*slab)[:start+size]
	s.live += size
	return address, (*slab)[start:]
}
