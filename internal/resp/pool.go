package resp

import pool "github.com/libp2p/go-buffer-pool"

// maxPooled bounds the memory that is reused. The pool rounds sizes up to powers of two.
const maxPooled = 16 << 20

// Borrow returns an empty slice with room for n bytes of requests or replies. Fresh memory would have to be
// zeroed and faulted in, which for a large value takes longer than sending it.
func Borrow(n int) []byte {
	if n > maxPooled {
		return make([]byte, 0, n)
	}
	return pool.Get(n)[:0]
}

// Recycle takes back what Borrow gave, once nothing refers to it.
func Recycle(bytes []byte) {
	if cap(bytes) <= maxPooled {
		pool.Put(bytes)
	}
}
