//go:build !amd64

package bitmaps

func (g gate) apply(dst, a, b []byte) { g.applyPortably(dst, a, b) }
