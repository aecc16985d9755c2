package hyperloglog

import (
	"encoding/binary"
	"slices"
)

// sparse is a series of runs of equal registers:
//
//	00nnnnnn           n+1 zeros
//	01nnnnnn nnnnnnnn  n+1 zeros
//	1rrrrrnn           n+1 registers of rank r+1
type sparse []byte

const (
	longZerosFlag = 0x40
	rankFlag      = 0x80

	maxShortZeros = 64
	maxRankRun    = 4
	maxSparseRank = 32
	// maxSparseSize is reached with two bytes for every register.
	maxSparseSize = 2 * registerCount
)

// extent measures the run at an offset. One that is cut short covers more registers than there are.
func (s sparse) extent(at int) (size, length int) {
	switch b := s[at]; {
	case b&(rankFlag|longZerosFlag) != longZerosFlag:
		// Short runs of zeros and of ranks alternate at random, so a branch between them would be slow.
		return 1, int(b&(0x3f>>(b>>7*4))) + 1
	case at+1 == len(s):
		return 1, registerCount + 1
	default:
		return 2, int(b&^longZerosFlag)<<8 + int(s[at+1]) + 1
	}
}

func (s sparse) run(at int) (size, length int, rank uint8) {
	if b := s[at]; b&rankFlag != 0 {
		rank = b&^rankFlag>>2 + 1
	}
	size, length = s.extent(at)
	return size, length, rank
}

func appendZeros(dst []byte, length int) []byte {
	if length > maxShortZeros {
		return append(dst, longZerosFlag|byte((length-1)>>8), byte(length-1))
	}
	return append(dst, byte(length-1))
}

func rankRun(length int, rank uint8) byte { return rankFlag | (rank-1)<<2 | byte(length-1) }

func appendRun(dst []byte, length int, rank uint8) []byte {
	switch {
	case length == 0:
		return dst
	case rank == 0:
		return appendZeros(dst, length)
	}
	return append(dst, rankRun(length, rank))
}

// eachRun visits the runs that are not zeros, and checks that all runs together cover the registers.
func (s sparse) eachRun(visit func(first, length int, rank uint8)) error {
	first := 0
	for at := 0; at < len(s); {
		size, length, rank := s.run(at)
		if first+length > registerCount {
			return errCorrupt
		}
		if rank > 0 {
			visit(first, length, rank)
		}
		at, first = at+size, first+length
	}
	if first < registerCount {
		return errCorrupt
	}
	return nil
}

// shortRuns measures the next seven runs and the next eight, if each of those is a single byte.
func (s sparse) shortRuns(at int) (seven, eight int, ok bool) {
	const eachByte, eachPair = 0x0101010101010101, 0x0001000100010001
	if len(s)-at < 8 {
		return 0, 0, false
	}
	w := binary.LittleEndian.Uint64(s[at:])
	ranks := w >> 7 & eachByte
	lengths := w&(0x3f*eachByte-0x3c*ranks) + eachByte
	eight = int((lengths + lengths>>8) & (0xff * eachPair) * eachPair >> 48)
	return eight - int(lengths>>56), eight, w>>6&eachByte&^ranks == 0
}

// cursor is the offset of a run, and its first register.
type cursor struct{ at, first int }

// seek goes on from a cursor to the run that has a register, and also returns the run before it, or
// from if there is none on the way.
func (s sparse) seek(from cursor, index int) (previous, found cursor, err error) {
	for previous, found = from, from; found.at < len(s); {
		if seven, eight, ok := s.shortRuns(found.at); ok && found.first+eight <= index {
			previous, found = cursor{found.at + 7, found.first + seven}, cursor{found.at + 8, found.first + eight}
			continue
		}
		size, length := s.extent(found.at)
		if length > registerCount {
			break
		}
		if index < found.first+length {
			return previous, found, nil
		}
		previous, found = found, cursor{found.at + size, found.first + length}
	}
	return previous, found, errCorrupt
}

// split returns what replaces a run once one of its registers is raised to a rank.
func (s sparse) split(dst []byte, run cursor, index int, rank uint8) []byte {
	_, length, old := s.run(run.at)
	dst = appendRun(dst, index-run.first, old)
	dst = appendRun(dst, 1, rank)
	return appendRun(dst, run.first+length-index-1, old)
}

// join unites neighbouring runs of one rank after an offset. It takes as many steps as Redis does, since
// the bytes would differ otherwise.
func (s sparse) join(at int) sparse {
	const steps = 5
	for step := 0; step < steps && at+1 < len(s); step++ {
		size, length, rank := s.run(at)
		if rank > 0 {
			if _, more, next := s.run(at + 1); next == rank && length+more <= maxRankRun {
				s = slices.Replace(s, at, at+2, rankRun(length+more, rank))
				continue
			}
		}
		at += size
	}
	return s
}
