package bitmaps

import "encoding/binary"

// stride is how many bytes a gate takes at a time, and divides the length of its slices.
const stride = 32

func word(b []byte) uint64 { return binary.NativeEndian.Uint64(b) }

// gate is an AND whose inputs and output may each be inverted, so that one loop does for several operations.
type gate struct{ invertA, invertB, invertOutput uint64 }

const inverted = ^uint64(0)

func and(dst, a, b []byte)    { gate{}.apply(dst, a, b) }
func andNot(dst, a, b []byte) { gate{invertB: inverted}.apply(dst, a, b) }
func or(dst, a, b []byte)     { gate{inverted, inverted, inverted}.apply(dst, a, b) }
func not(dst, a []byte)       { gate{invertOutput: inverted}.apply(dst, a, a) }

// applyPortably fills dst, which may be a or b.
func (g gate) applyPortably(dst, a, b []byte) {
	at := func(dst, a, b []byte) {
		binary.NativeEndian.PutUint64(dst, (word(a)^g.invertA)&(word(b)^g.invertB)^g.invertOutput)
	}
	for i := 0; i < len(dst); i += stride {
		d, x, y := dst[i:i+stride:i+stride], a[i:i+stride:i+stride], b[i:i+stride:i+stride]
		at(d, x, y)
		at(d[8:], x[8:], y[8:])
		at(d[16:], x[16:], y[16:])
		at(d[24:], x[24:], y[24:])
	}
}
