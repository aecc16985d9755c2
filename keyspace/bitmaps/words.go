package bitmaps

import (
	"crypto/subtle"
	"encoding/binary"
)

// stride is how many bytes the loops below take at a time, and divides the length of their slices. They
// are written out because a function value for the operation makes them several times slower.
const stride = 32

func word(b []byte) uint64 { return binary.NativeEndian.Uint64(b) }

func putWords(b []byte, w0, w1, w2, w3 uint64) {
	binary.NativeEndian.PutUint64(b[0:], w0)
	binary.NativeEndian.PutUint64(b[8:], w1)
	binary.NativeEndian.PutUint64(b[16:], w2)
	binary.NativeEndian.PutUint64(b[24:], w3)
}

func strideAt(b []byte, i int) []byte { return b[i : i+stride : i+stride] }

// and is dst = a & b.
func and(dst, a, b []byte) {
	for i := 0; i < len(dst); i += stride {
		d, x, y := strideAt(dst, i), strideAt(a, i), strideAt(b, i)
		putWords(d, word(x)&word(y), word(x[8:])&word(y[8:]), word(x[16:])&word(y[16:]), word(x[24:])&word(y[24:]))
	}
}

// or is dst = a | b.
func or(dst, a, b []byte) {
	for i := 0; i < len(dst); i += stride {
		d, x, y := strideAt(dst, i), strideAt(a, i), strideAt(b, i)
		putWords(d, word(x)|word(y), word(x[8:])|word(y[8:]), word(x[16:])|word(y[16:]), word(x[24:])|word(y[24:]))
	}
}

// andNot is dst = a &^ b.
func andNot(dst, a, b []byte) {
	for i := 0; i < len(dst); i += stride {
		d, x, y := strideAt(dst, i), strideAt(a, i), strideAt(b, i)
		putWords(d, word(x)&^word(y), word(x[8:])&^word(y[8:]), word(x[16:])&^word(y[16:]), word(x[24:])&^word(y[24:]))
	}
}

// not is dst = ^a.
func not(dst, a []byte) {
	for done := 0; done < len(dst); {
		done += subtle.XORBytes(dst[done:], a[done:], runs[0])
	}
}
