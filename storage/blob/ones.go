package blob

import (
	"encoding/binary"
	"math/bits"
)

// Ones counts the set bits in the bytes from start up to end. A part remembers its count until it changes,
// so counting a long bitmap again costs only what was written since.
func (b *Blob) Ones(start, end int) (count int) {
	for number := start / PartSize; number*PartSize < end; number++ {
		p := b.part(number)
		if p == nil {
			continue
		}
		from, to := max(start-number*PartSize, 0), min(end-number*PartSize, len(p.bytes))
		switch {
		case to-from == len(p.bytes):
			if !p.counted {
				p.ones, p.counted = int32(Ones(p.bytes)), true
			}
			count += int(p.ones)
		case from < to:
			count += Ones(p.bytes[from:to])
		}
	}
	return count
}

// Ones counts the set bits in some bytes.
func Ones(b []byte) (count int) {
	at := func(b []byte) int { return bits.OnesCount64(binary.NativeEndian.Uint64(b)) }
	for ; len(b) >= 32; b = b[32:] {
		count += at(b[0:]) + at(b[8:]) + at(b[16:]) + at(b[24:])
	}
	for _, c := range b {
		count += bits.OnesCount8(c)
	}
	return count
}
