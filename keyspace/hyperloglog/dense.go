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

// raised returns the group of a register with that register raised to a rank, and where the group lies.
// It reports false if the register is that high already.
func (d *dense) raised(index int, rank uint8) (group [groupSize]byte, at int, ok bool) {
	at, shift := index/groupRegisters*groupSize, index%groupRegisters*registerBits
	g := d.group(at)
	ok = uint8(g>>shift&registerMask) < rank
	g = g&^(registerMask<<shift) | uint32(rank)<<shift
	return [groupSize]byte{byte(g), byte(g >> 8), byte(g >> 16)}, at, ok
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
			if group, at, ok := d.raised(index, rank); ok {
				copy(d[at:], group[:])
			}
		}
	})
}

func (d *dense) mergeDense(from *dense) {
	for at := 0; at <= len(d)-blockSize; at += blockSize {
		block := d[at : at+blockSize]
		a0, a1 := words(block)
		b0, b1 := words(from[at : at+blockSize])
		// Once a union has taken in many sketches, or an earlier state of this one, few of its blocks change.
		if ((a0|tops)-b0)&((a1|tops)-b1)&^(b0|b1)&tops == tops {
			continue
		}
		binary.LittleEndian.PutUint64(block, greatest(a0, b0))
		second := greatest(a1, b1)
		binary.LittleEndian.PutUint16(block[wordBits/8:], uint16(second))
		binary.LittleEndian.PutUint32(block[wordBits/8+2:], uint32(second>>16))
	}
}

// greatest takes the greater of each two registers in two words.
func greatest(a, b uint64) uint64 {
	differing := a ^ b
	byRest := (a | tops) - (b &^ tops)                // has a top bit where a's other five are not less than b's
	notLess := (byRest ^ (byRest^a)&differing) & tops // but where the top bits differ, they decide
	return b ^ differing&(notLess<<1-notLess>>(registerBits-1))
}

// ranks yields the registers that are not zero.
func (d *dense) ranks(yield func(index int, rank uint8) bool) {
	for at := 0; at <= len(d)-blockSize; at += blockSize {
		if first, second := words(d[at : at+blockSize]); first|second == 0 {
			continue
		}
		start := at / blockSize * blockRegisters
		for index := start; index < start+blockRegisters; index++ {
			group := d.group(index / groupRegisters * groupSize)
			if rank := uint8(group >> (index % groupRegisters * registerBits) & registerMask); rank > 0 && !yield(index, rank) {
				return
			}
		}
	}
}
