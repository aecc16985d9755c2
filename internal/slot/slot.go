// Package slot says in which of Redis Cluster's hash slots a key lies.
package slot

import "bytes"

// Count is the number of slots.
const Count = 1 << 14

// Of returns a key's slot: the CRC-16/XMODEM of its tag, modulo Count.
func Of(key []byte) int {
	var crc uint16
	for _, b := range Tag(key) {
		x := crc>>8 ^ uint16(b)
		x ^= x >> 4
		crc = crc<<8 ^ x<<12 ^ x<<5 ^ x
	}
	return int(crc % Count)
}

// Tag returns the part of a key that decides its slot: what stands between the first { and the next },
// if that is anything, and else the whole key.
func Tag(key []byte) []byte {
	_, rest, _ := bytes.Cut(key, []byte("{"))
	if tag, _, closed := bytes.Cut(rest, []byte("}")); closed && len(tag) > 0 {
		return tag
	}
	return key
}
