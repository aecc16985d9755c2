//go:build !amd64

package hyperloglog

func mergeDense(r *registers, from *dense) { mergePortably(r, from) }

func packDense(to *dense, r *registers) { packPortably(to, r) }

func countRanks(r *registers, rank uint8) (counts uint64) { return countPortably(r, rank) }
