package hyperloglog

import (
	"math/rand/v2"
	"testing"
)

// unpacked has a byte for each register.
type unpacked [registerCount]uint8

// randomRanks fills one register in so many, with a rank below a limit.
func randomRanks(random *rand.Rand, oneIn, limit int) (r unpacked) {
	for i := range r {
		if random.IntN(oneIn) == 0 {
			r[i] = uint8(random.IntN(limit))
		}
	}
	return r
}

func (r *unpacked) pack() *dense {
	d := new(dense)
	for i, rank := range r {
		d.raise(i, rank)
	}
	return d
}

func TestBulkLoopsAgreeWithSingleRegisters(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for _, c := range []struct{ oneIn, limit int }{{1, 1}, {1, 2}, {1, 32}, {1, 33}, {1, registerMask + 1}, {50, registerMask + 1}} {
		a, b := randomRanks(random, c.oneIn, c.limit), randomRanks(random, c.oneIn, c.limit)
		var union, yielded unpacked
		var counts histogram
		for i := range union {
			union[i] = max(a[i], b[i])
			counts[union[i]]++
		}
		merged := a.pack()
		if merged.mergeDense(b.pack()); *merged != *union.pack() {
			t.Errorf("%+v: the merge is wrong", c)
		}
		if merged.mergeDense(a.pack()); *merged != *union.pack() {
			t.Errorf("%+v: merging a part of the union changed it", c)
		}
		if got := merged.histogram(); got != counts {
			t.Errorf("%+v: the histogram is %v, want %v", c, got, counts)
		}
		for index, rank := range merged.ranks {
			yielded[index] = rank
		}
		if yielded != union {
			t.Errorf("%+v: the ranks are wrong", c)
		}
	}
}

func BenchmarkDense(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 0))
	d, other := new(randomRanks(random, 1, 12)).pack(), new(randomRanks(random, 1, 12)).pack()
	b.Run("merge", func(b *testing.B) {
		for b.Loop() {
			new(*d).mergeDense(other)
		}
	})
	b.Run("merge again", func(b *testing.B) {
		for b.Loop() {
			d.mergeDense(d)
		}
	})
	b.Run("histogram", func(b *testing.B) {
		for b.Loop() {
			d.histogram()
		}
	})
}
