package hyperloglog

import (
	"math/rand/v2"
	"testing"
)

var denseLoops = []struct {
	name  string
	merge func(*registers, *dense)
	pack  func(*dense, *registers)
	count func(*registers, uint8) uint64
}{{"native", mergeDense, packDense, countRanks}, {"portable", mergePortably, packPortably, countPortably}}

func TestBulkLoopsAgreeWithSingleRegisters(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var a, b, union registers
	var packedA dense
	for i := range registerCount {
		a[i], b[i] = uint8(random.IntN(registerMask+1)), uint8(random.IntN(registerMask+1))
		union[i] = max(a[i], b[i])
		group, at, _ := packedA.raised(i, a[i])
		copy(packedA[at:], group[:])
	}
	for _, loops := range denseLoops {
		var packed dense
		if loops.pack(&packed, &a); packed != packedA {
			t.Errorf("the %s loop packs wrongly", loops.name)
		}
		merged := b
		if loops.merge(&merged, &packedA); merged != union {
			t.Errorf("the %s loop merges wrongly", loops.name)
		}
	}
}

func TestRanksAreCountedFourAtATime(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	for _, ranks := range []int{1, 2, registerMask + 1} {
		var r registers
		var want histogram
		for i := range r {
			r[i] = uint8(registerMask - random.IntN(ranks))
			want[r[i]]++
		}
		if got := r.histogram(); got != want {
			t.Errorf("%d ranks: got %v, want %v", ranks, got, want)
		}
		if last := uint8(registerMask - 3); countPortably(&r, last) != countRanks(&r, last) {
			t.Errorf("%d ranks: the portable loop counts otherwise", ranks)
		}
	}
}

func BenchmarkDense(b *testing.B) {
	var r registers
	var d dense
	for _, loops := range denseLoops {
		b.Run("merge/"+loops.name, func(b *testing.B) {
			for b.Loop() {
				loops.merge(&r, &d)
			}
		})
		b.Run("count/"+loops.name, func(b *testing.B) {
			for b.Loop() {
				loops.count(&r, 0)
			}
		})
		b.Run("pack/"+loops.name, func(b *testing.B) {
			for b.Loop() {
				loops.pack(&d, &r)
			}
		})
	}
}
