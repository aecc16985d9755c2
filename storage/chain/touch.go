package chain

import "runtime"

// uncachedBytes is the size from which a chain's segments are unlikely to be in the processor's cache.
const uncachedBytes = 1 << 20

// touch reads a byte of each of a segment's cache lines. Those misses overlap, where the steps of a binary
// search each wait for the one before (BenchmarkRescore).
func (v *view) touch() {
	const cacheLine = 64
	var sum uint32
	for i := 0; i < len(v.offsets); i += cacheLine / 4 {
		sum += v.offsets[i]
	}
	for i := 0; i < len(v.slab); i += cacheLine {
		sum += uint32(v.slab[i])
	}
	runtime.KeepAlive(sum)
}
