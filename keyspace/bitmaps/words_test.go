package bitmaps

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"example.org/broker/storage/blob"
)

var gateLoops = map[string]func(g gate, dst, a, b []byte){"native": gate.apply, "portable": gate.applyPortably}

func TestEveryGateAgreesWithSingleBytes(t *testing.T) {
	a, b, want := make([]byte, 3*stride), make([]byte, 3*stride), make([]byte, 3*stride)
	random := rand.New(rand.NewPCG(1, 0))
	for i := range a {
		a[i], b[i] = byte(random.Uint32()), byte(random.Uint32())
	}
	for inversions := range uint64(8) {
		g := gate{inversions & 1 * inverted, inversions >> 1 & 1 * inverted, inversions >> 2 * inverted}
		for i := range want {
			want[i] = (a[i]^byte(g.invertA))&(b[i]^byte(g.invertB)) ^ byte(g.invertOutput)
		}
		for name, apply := range gateLoops {
			got := bytes.Clone(a)
			if apply(g, got, got, b); !bytes.Equal(got, want) {
				t.Errorf("the %s loop makes %x of %x and %x with %x", name, got, a, b, g)
			}
		}
	}
}

func BenchmarkGate(b *testing.B) {
	var parts [3][blob.PartSize]byte
	for name, apply := range gateLoops {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				apply(gate{}, parts[0][:], parts[1][:], parts[2][:])
			}
		})
	}
}
