package hyperloglog

import "encoding/binary"

// dense has six bits for each register, from the lowest bit of the first byte upwards. The union of several
// sketches has this form too.
type dense [registerCount * registerBits / 8]byte

const (
	registerBits = 6
	registerMask = 1<<registerBits - 1
	denseSize    = headerSize + len(dense{})

	// A group is the fewest registers that fill whole bytes.
	groupRegisters = 4
	groupSize      = 3

	// Loops over all registers take a block at a time, as two words with eight registers each.
	blockRegisters = 16
	blockSize      = 12
	wordBits       = blockRegisters / 2 * registerBits
	// tops is the highest bit of each register in a word.
	tops = (1<<wordBits - 1) / registerMask << (registerBits - 1)
)

func (d *dense) group(at int) uint32 { return uint32(d[at]) | uint32(d[at+1])<<8 | uint32(d[at+2])<<16 }

func (d *dense) rank(index int) uint8 {
	return uint8(d.group(index/groupRegisters*groupSize) >> (index % groupRegisters * registerBits) & registerMask)
}

// raised returns the group of a register with that register raised to a rank, and where the group lies.
// It reports false if the register is that high already.
func (d *dense) raised(index int, rank uint8) (group [groupSize]byte, at int, ok bool) {
	at, shift := index/groupRegisters*groupSize, index%groupRegisters*registerBits
	g := d.group(at)
	ok = uint8(g>>shift&registerMask) < rank
	g = g&^(registerMask<<shift) | uint32(rank)<<shift
	return [groupSize]byte{byte(g), byte(g >> 8), byte(g >> 16)}, at, ok
}

func (d *dense) raise(index int, rank uint8) {
	if group, at, ok := d.raised(index, rank); ok {
		copy(d[at:], group[:])
	}
}

// words returns the registers of the block that some bytes begin with. The first word has more bits above them.
func words(block []byte) (first, second uint64) {
	return binary.LittleEndian.Uint64(block), binary.LittleEndian.Uint64(block[blockSize-8:]) >> (64 - wordBits)
}

// merge raises each register to what the sketch has.
func (d *dense) merge(s sketch) error {
	if s.isDense() {
		d.mergeDense(s.dense())
		return nil
	}
	return s.sparse().eachRun(func(first, length int, rank uint8) {
		for index := first; index < first+length; index++ {
			d.raise(index, rank)
		}
	})
}

// mergeDense subtracts eight registers at a time, and has the top bit of each take its borrow. Only one
// element in two billion has a rank that needs that bit.
func (d *dense) mergeDense(from *dense) {
	for at := 0; at <= len(d)-blockSize; at += blockSize {
		block := d[at : at+blockSize]
		a0, a1 := words(block)
		b0, b1 := words(from[at : at+blockSize])
		if (a0|a1|b0|b1)&tops != 0 {
			d.mergeSingly(from, at)
			continue
		}
		lead0, lead1 := a0+tops-b0, a1+tops-b1
		if lead0&lead1&tops == tops { // as in most blocks, once a union has many sketches or this one's past
			continue
		}
		binary.LittleEndian.PutUint64(block, b0+positive(lead0))
		second := b1 + positive(lead1)
		binary.LittleEndian.PutUint16(block[wordBits/8:], uint16(second))
		binary.LittleEndian.PutUint32(block[wordBits/8+2:], uint32(second>>16))
	}
}

// positive keeps the differences that have not borrowed their top bit, without it.
func positive(differences uint64) uint64 {
	kept := differences & tops
	return differences & (kept - kept>>(registerBits-1))
}

func (d *dense) mergeSingly(from *dense, block int) {
	for i := range blockRegisters {
		index := block/blockSize*blockRegisters + i
		d.raise(index, from.rank(index))
	}
}

// ranks yields the registers that are not zero.
func (d *dense) ranks(yield func(index int, rank uint8) bool) {
	for at := 0; at <= len(d)-blockSize; at += blockSize {
		if first, second := words(d[at : at+blockSize]); first|second == 0 {
			continue
		}
		for i := range blockRegisters {
			index := at/blockSize*blockRegisters + i
			if rank := d.rank(index); rank > 0 && !yield(index, rank) {
				return
			}
		}
	}
}
