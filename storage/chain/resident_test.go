package chain

import (
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"example.org/broker/storage"
)

// BenchmarkRescore does to a resident chain what ZADD does to a large sorted set.
func BenchmarkRescore(b *testing.B) {
	scores, set := make([]uint32, 1_000_000), Set{NewResident(new(storage.Chunks), WholeElement)}
	var buffer [17]byte
	element := func(member int) []byte {
		binary.BigEndian.PutUint32(buffer[:], scores[member])
		binary.BigEndian.PutUint64(buffer[8:], uint64(member))
		return buffer[:]
	}
	for member := range scores {
		scores[member] = uint32(member) << 12
		set.Add(element(member))
	}
	for b.Loop() {
		member := rand.IntN(len(scores))
		set.Remove(element(member))
		scores[member] = rand.Uint32()
		set.Add(element(member))
	}
}
