package hyperloglog

import (
	"bytes"
	"encoding/binary"
)

// dense has six bits for each register, from the lowest bit of the first byte upwards.
type dense [registerCount * registerBits / 8]byte

const (
	registerBits = 6
	registerMask = 1<<registerBits - 1
	denseSize    = headerSize + len(dense{})

	// A group is the fewest registers that fill whole bytes.
	groupRegisters = 4
	groupSize      = 3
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

// mergePortably raises each register to what from has, eight at a time, each in one byte of a word.
func mergePortably(r *registers, from *dense) {
	const tops = 0x8080808080808080
	for d, rest := from[:], r[:]; len(d) >= 2*groupSize && len(rest) >= 8; d, rest = d[2*groupSize:], rest[8:] {
		w := uint64(binary.LittleEndian.Uint32(d)) | uint64(binary.LittleEndian.Uint16(d[4:]))<<32
		w = w&0xffffff | w>>24<<32
		w = w&0x00000fff00000fff | w&0x00fff00000fff000<<4
		w = w&0x003f003f003f003f | w&0x0fc00fc00fc00fc0<<2

		old := binary.LittleEndian.Uint64(rest)
		notLower := ((w | tops) - old) & tops // no byte borrows from the next, since ranks are below 128
		chosen := notLower - notLower>>7
		binary.LittleEndian.PutUint64(rest, w&chosen|old&^chosen)
	}
}

func packPortably(to *dense, r *registers) {
	for d, rest := to[:], r[:]; len(d) >= groupSize && len(rest) >= groupRegisters; d, rest = d[groupSize:], rest[groupRegisters:] {
		d[0], d[1], d[2] = rest[0]|rest[1]<<6, rest[1]>>2|rest[2]<<4, rest[2]>>4|rest[3]<<2
	}
}

// countPortably counts the registers of four ranks from the given one on. Each count has 16 bits, the first lowest.
func countPortably(r *registers, rank uint8) (counts uint64) {
	for i := range uint8(4) {
		counts |= uint64(bytes.Count(r[:], []byte{rank + i})) << (16 * i)
	}
	return counts
}
