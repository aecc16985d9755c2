package hyperloglog

import "golang.org/x/sys/cpu"

// Unions spend their time in these two loops, which BenchmarkDense compares with the portable ones.

//go:noescape
func mergeAVX2(r *registers, from *dense)

//go:noescape
func packAVX2(to *dense, r *registers)

func mergeDense(r *registers, from *dense) {
	if cpu.X86.HasAVX2 {
		mergeAVX2(r, from)
	} else {
		mergePortably(r, from)
	}
}

func packDense(to *dense, r *registers) {
	if cpu.X86.HasAVX2 {
		packAVX2(to, r)
	} else {
		packPortably(to, r)
	}
}
