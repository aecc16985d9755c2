package hyperloglog

import (
	"encoding/binary"
	"math/bits"

	"example.org/broker/internal/command"
	"example.org/broker/internal/murmur"
	"example.org/broker/keyspace/flat"
)

// sketch is a HyperLogLog as Redis stores it:
//
//	"HYLL" · encoding (1) · unused (3) · last estimate (8, little-endian; top bit set if stale) · registers
//
// An element's hash picks a register, which keeps the highest rank that came to it. See dense and sparse
// for the two encodings of the registers.
type sketch []byte

const (
	magic      = "HYLL"
	encodingAt = 4
	estimateAt = 8
	headerSize = 16
	staleAt    = headerSize - 1
	staleFlag  = 0x80

	denseEncoding  = 0
	sparseEncoding = 1

	indexBits     = 14
	registerCount = 1 << indexBits
	maxRank       = 64 - indexBits + 1
)

const (
	errNotSketch command.Error = "WRONGTYPE Key is not a valid HyperLogLog string value."
	errCorrupt   command.Error = "INVALIDOBJ Corrupted HLL object detected"
)

// emptySketch is sparse, with one run of zeros.
var emptySketch = sketch(appendZeros([]byte(magic+"\x01\x00\x00\x00"+"\x00\x00\x00\x00\x00\x00\x00\x00"), registerCount))

// sketchOf returns the sketch in a string, for reading only. A missing key has an empty one.
func sketchOf(v *flat.Value) (sketch, error) {
	if !v.Found {
		return emptySketch, nil
	}
	var spare [headerSize]byte
	switch header := v.Window(spare[:], 0); {
	case v.Len() < headerSize || string(header[:len(magic)]) != magic || header[encodingAt] > sparseEncoding,
		header[encodingAt] == denseEncoding && v.Len() != denseSize:
		return nil, errNotSketch
	case v.Len() > headerSize+maxSparseSize:
		return nil, errCorrupt
	}
	return v.Bytes(), nil
}

func (s sketch) isDense() bool { return s[encodingAt] == denseEncoding }

func (s sketch) dense() *dense { return (*dense)(s[headerSize:]) }

func (s sketch) sparse() sparse { return sparse(s[headerSize:]) }

func (s sketch) lastEstimate() (estimate int64, fresh bool) {
	return int64(binary.LittleEndian.Uint64(s[estimateAt:])), s[staleAt]&staleFlag == 0
}

// place returns an element's register and its rank: the position of the first set bit in the rest of its hash.
func place(element []byte) (index int, rank uint8) {
	const seed = 0xadc83b19
	hash := murmur.Sum64(element, seed)
	return int(hash % registerCount), uint8(bits.TrailingZeros64(hash>>indexBits|1<<(maxRank-1))) + 1
}
