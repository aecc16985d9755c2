package bloom

import (
	"encoding/binary"
	"iter"
	"math"

	"example.org/broker/internal/murmur"
	"example.org/broker/keyspace/flat"
)

// A filter is a flat value: a series of layers, each a plain Bloom filter. Items go into the last one,
// and when that is full a larger one follows it. Numbers are little-endian:
//
//	layer: items (8) · capacity (8) · size (8) · error rate (8, IEEE 754) · hashes (2) · expansion (2) · size bytes
//
// Bit n of a layer is bit n%8 of its byte n/8, counting from the lowest.
type layer struct {
	at int // the offset in the value

	items, capacity int64
	size            int
	errorRate       float64
	hashes          int
	// expansion is how many times larger the next layer is to be, or 0 if there is to be none.
	expansion int64
}

const (
	headerSize = 36

	// maxFilterSize bounds all layers together. It holds 1.5 billion items at an error rate of 1%.
	maxFilterSize = 2 << 30
	// maxHashes is what the smallest positive error rate calls for.
	maxHashes = 1075
)

func bitsPerItem(errorRate float64) float64 { return -math.Log(errorRate) / (math.Ln2 * math.Ln2) }

// newLayer sizes a layer that is to begin at an offset, and reports false if the filter would be too large.
func newLayer(at int, capacity int64, errorRate float64, expansion int64) (layer, bool) {
	perItem := bitsPerItem(errorRate)
	words := math.Ceil(max(math.Floor(float64(capacity)*perItem), 1) / 64)
	if 8*words > float64(maxFilterSize-at-headerSize) {
		return layer{}, false
	}
	return layer{
		at: at, capacity: capacity, size: 8 * int(words), errorRate: errorRate,
		hashes: int(math.Ceil(math.Ln2 * perItem)), expansion: expansion,
	}, true
}

// next returns the layer to follow a full one. Halving the error rate each time keeps the sum of all of
// them below twice the first.
func (l *layer) next() (layer, bool) {
	return newLayer(l.end(), l.capacity*l.expansion, l.errorRate/2, l.expansion)
}

func (l *layer) bitsAt() int { return l.at + headerSize }

func (l *layer) end() int { return l.bitsAt() + l.size }

func (l *layer) read(v *flat.Value, at int) {
	var spare [headerSize]byte
	header := v.Window(spare[:], at)
	*l = layer{
		at:        at,
		items:     int64(binary.LittleEndian.Uint64(header)),
		capacity:  int64(binary.LittleEndian.Uint64(header[8:])),
		size:      int(binary.LittleEndian.Uint64(header[16:])),
		errorRate: math.Float64frombits(binary.LittleEndian.Uint64(header[24:])),
		hashes:    int(binary.LittleEndian.Uint16(header[32:])),
		expansion: int64(binary.LittleEndian.Uint16(header[34:])),
	}
}

// putHeader fills the first headerSize bytes of dst.
func (l *layer) putHeader(dst []byte) {
	for i, n := range [...]uint64{uint64(l.items), uint64(l.capacity), uint64(l.size), math.Float64bits(l.errorRate)} {
		binary.LittleEndian.PutUint64(dst[8*i:], n)
	}
	binary.LittleEndian.PutUint16(dst[32:], uint16(l.hashes))
	binary.LittleEndian.PutUint16(dst[34:], uint16(l.expansion))
}

// write writes the layer's header, and makes room for its bits if it is new.
func (l *layer) write(e *flat.Editor) {
	var header [headerSize]byte
	l.putHeader(header[:])
	e.Grow(l.end())
	e.WriteAt(header[:], l.at)
}

// layers yields a filter's layers from the oldest on.
func layers(v *flat.Value) iter.Seq[layer] {
	return func(yield func(layer) bool) {
		var l layer
		for at := 0; at < v.Len(); at = l.end() {
			if l.read(v, at); !yield(l) {
				return
			}
		}
	}
}

// hash gives an item's bits in any layer, as first + i×step modulo the layer's size.
type hash struct{ first, step uint64 }

func hashOf(item []byte) hash {
	const seed = 0xc6a4a7935bd1e995
	first := murmur.Sum64(item, seed)
	return hash{first, murmur.Sum64(item, first)}
}

// bit locates one of an item's bits in the value.
func (l *layer) bit(h hash, i int) (at int, mask byte) {
	n := (h.first + uint64(i)*h.step) % uint64(8*l.size)
	return l.bitsAt() + int(n/8), 1 << (n % 8)
}

func (l *layer) has(v *flat.Value, h hash) bool {
	for i := range l.hashes {
		if at, mask := l.bit(h, i); v.At(at)&mask == 0 {
			return false
		}
	}
	return true
}

func (l *layer) add(e *flat.Editor, h hash) {
	for i := range l.hashes {
		at, mask := l.bit(h, i)
		if old := e.At(at); old&mask == 0 {
			e.WriteAt([]byte{old | mask}, at)
		}
	}
	l.items++
	l.write(e)
}

// search reports whether any layer has an item. If none has, it returns the last.
func search(v *flat.Value, h hash) (last layer, found bool) {
	for last = range layers(v) {
		if last.has(v, h) {
			return last, true
		}
	}
	return last, false
}
