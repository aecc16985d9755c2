package chain

import "runtime"

// uncachedBytes is the size from which a resident chain's segments are unlikely to be in the processor's cache.
const uncachedBytes = 1 << 20

// touch reads a byte of each of a segment's cache lines. Those misses overlap, where the steps of a binary
// search each wait for the one before (BenchmarkRescore).
func (n *node) touch() {
	const cacheLine = 64
	var sum uint32
	for i := 0; i < len(n.slots); i += cacheLine / 4 {
		sum += n.slots[i]
	}
	for i := 0; i < len(n.slab); i += cacheLine {
		sum += uint32(n.slab[i])
	}
	runtime.KeepAlive(sum)
}
