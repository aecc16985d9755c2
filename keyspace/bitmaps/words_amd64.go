package bitmaps

import "golang.org/x/sys/cpu"

// BITOP spends its time in this loop, which BenchmarkGate compares with the portable one.
//
//go:noescape
func applyAVX2(g gate, dst, a, b []byte)

func (g gate) apply(dst, a, b []byte) {
	if cpu.X86.HasAVX2 {
		applyAVX2(g, dst, a[:len(dst)], b[:len(dst)])
	} else {
		g.applyPortably(dst, a, b)
	}
}
