package strings

import (
	"math"
	"math/bits"
)

// match is a run of bytes that two strings have in common, with its offset in each.
type match struct{ a, b, length int }

// alignment finds a longest common subsequence. Let L(i, j) be its length for a[:i] and b[:j]. Neighbours
// in that table differ by at most one, so a line of it is a vector of bits, and one addition gives 64
// cells of the next line (Allison and Dix; Hyyrö). The lines run along the longer string, so that none is
// mostly padding: the whole table takes one bit a cell.
type alignment struct {
	a, b   []byte
	length int

	alongA bool
	words  int      // in a line
	rises  []uint64 // has a bit for each cell, set if L(i, j) > L(i, j-1)
}

// align keeps the table only if it is to be traced.
func align(a, b []byte, traced bool) *alignment {
	al := &alignment{a: a, b: b, alongA: len(a) > len(b)}
	long, short := b, a
	if al.alongA {
		long, short = a, b
	}
	if len(short) == 0 {
		return al
	}
	al.words = (len(long) + 63) / 64
	if traced {
		al.rises = make([]uint64, len(short)*al.words)
	}

	places := placesOf(short, long, al.words)
	level := make([]uint64, al.words) // has a bit set where L does not rise along the line
	for w := range level {
		level[w] = math.MaxUint64
	}
	for line, c := range short {
		var carry, sum uint64
		for w, same := range places[c] {
			before := level[w]
			sum, carry = bits.Add64(before, before&same, carry)
			level[w] = sum | before&^same
			switch {
			case !traced:
			case al.alongA: // L rises from one line to the next where the addition carries
				al.rises[line*al.words+w] = before&same | before&^sum
			default:
				al.rises[line*al.words+w] = ^level[w]
			}
		}
		al.length += int(carry)
	}
	return al
}

// placesOf returns, for each byte of short, a vector of the places where long has it.
func placesOf(short, long []byte, words int) (places [256][]uint64) {
	var wanted [256]bool
	count := 0
	for _, c := range short {
		if !wanted[c] {
			wanted[c] = true
			count++
		}
	}
	slab := make([]uint64, count*words)
	for _, c := range short {
		if places[c] == nil {
			places[c], slab = slab[:words], slab[words:]
		}
	}
	for i, c := range long {
		if wanted[c] {
			places[c][i/64] |= 1 << (i % 64)
		}
	}
	return places
}

func (al *alignment) risesAt(i, j int) bool {
	line, place := i-1, j-1
	if al.alongA {
		line, place = place, line
	}
	return al.rises[line*al.words+place/64]>>(place%64)&1 != 0
}

// matches yields the runs of the subsequence from the last to the first. Among several longest ones it
// picks the one that Redis does.
func (al *alignment) matches(yield func(match) bool) {
	for i, j := len(al.a), len(al.b); i > 0 && j > 0; {
		length := 0
		for ; i > 0 && j > 0 && al.a[i-1] == al.b[j-1]; i, j = i-1, j-1 {
			length++
		}
		switch {
		case length > 0:
			if !yield(match{i, j, length}) {
				return
			}
		case al.risesAt(i, j):
			i--
		default:
			j--
		}
	}
}
