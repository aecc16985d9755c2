package hyperloglog

import "golang.org/x/sys/cpu"

// Unions spend their time in these loops, which BenchmarkDense compares with the portable ones.

//go:noescape
func mergeAVX2(r *registers, from *dense)

//go:noescape
func packAVX2(to *dense, r *registers)

//go:noescape
func countAVX2(r *registers, rank uint8) (counts uint64)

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

func countRanks(r *registers, rank uint8) (counts uint64) {
	if cpu.X86.HasAVX2 {
		return countAVX2(r, rank)
	}
	return countPortably(r, rank)
}
