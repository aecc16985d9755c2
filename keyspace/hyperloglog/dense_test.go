package hyperloglog

import (
	"math/rand/v2"
	"testing"
)

var denseLoops = []struct {
	name  string
	merge func(*registers, *dense)
	pack  func(*dense, *registers)
}{{"native", mergeDense, packDense}, {"portable", mergePortably, packPortably}}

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

func BenchmarkDense(b *testing.B) {
	var r registers
	var d dense
	for _, loops := range denseLoops {
		b.Run("merge/"+loops.name, func(b *testing.B) {
			for b.Loop() {
				loops.merge(&r, &d)
			}
		})
		b.Run("pack/"+loops.name, func(b *testing.B) {
			for b.Loop() {
				loops.pack(&d, &r)
			}
		})
	}
}
