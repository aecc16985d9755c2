package bench

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
)

const (
	// labelSize is the length of the message number that starts a payload.
	labelSize = 8

	// noiseSize is how many bytes are sent before any repeat: far more than a
	// storage engine compresses as one block.
	noiseSize = 4 << 20

	// A label is the message's number times scramble. That makes it look
	// random, and a damaged one decodes to a number that was never sent.
	scramble   = 0x9e3779b97f4a7c15
	unscramble = 0xf1de83e19937733d // the inverse of scramble, modulo 2^64
)

// payloads derives each message's bytes from its number, so that a delivery
// can be checked in full without keeping what was sent:
//
//	| label, 8 bytes | the number's own stretch of the noise |
type payloads struct {
	size  int
	noise []byte
}

func newPayloads(size int) payloads {
	noise := make([]byte, noiseSize+size)
	rand.Read(noise)
	return payloads{size, noise}
}

func (p *payloads) append(out []byte, number uint64) []byte {
	out = binary.LittleEndian.AppendUint64(out, number*scramble)
	return append(out, p.body(number)...)
}

func (p *payloads) intact(payload []byte, number uint64) bool {
	return bytes.Equal(payload[labelSize:], p.body(number))
}

func (p *payloads) body(number uint64) []byte {
	return p.noise[number*uint64(p.size)%noiseSize:][:p.size-labelSize]
}

func numberOf(payload []byte) uint64 {
	return binary.LittleEndian.Uint64(payload) * unscramble
}
