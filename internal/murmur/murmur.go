// Package murmur is Austin Appleby's MurmurHash64A, which the formats of HyperLogLog and of Bloom filters
// prescribe. It is a different function from the better known MurmurHash3.
package murmur

import "encoding/binary"

const (
	multiplier = 0xc6a4a7935bd1e995
	shift      = 47
)

// Sum64 hashes data.
func Sum64(data []byte, seed uint64) uint64 {
	h := seed ^ uint64(len(data))*multiplier
	for ; len(data) >= 8; data = data[8:] {
		k := binary.LittleEndian.Uint64(data) * multiplier
		h = (h ^ (k^k>>shift)*multiplier) * multiplier
	}
	if len(data) > 0 {
		for i, c := range data {
			h ^= uint64(c) << (8 * i)
		}
		h *= multiplier
	}
	h = (h ^ h>>shift) * multiplier
	return h ^ h>>shift
}
