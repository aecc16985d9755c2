package blob

import (
	"bytes"
	"sync"
)

// spareParts has the memory of full parts that are gone. A long value that is written again and again then
// stays in the processor's cache, where fresh memory would have to be collected and faulted in.
var spareParts sync.Pool

// NewPart returns memory for Adopt, with any contents.
func NewPart() *[PartSize]byte {
	if spare, ok := spareParts.Get().(*[PartSize]byte); ok {
		return spare
	}
	return new([PartSize]byte)
}

// copyOf returns memory for a part, with some contents.
func copyOf(contents []byte) []byte {
	if len(contents) == PartSize {
		if spare, ok := spareParts.Get().(*[PartSize]byte); ok {
			return append(spare[:0], contents...)
		}
	}
	return bytes.Clone(contents) // which does not clear the memory first
}

func (p *part) reusable() bool { return len(p.bytes) == PartSize && !p.lent }

// retire must be called between commands, since one may still read the value that it has replaced.
func (p *part) retire() {
	if p.reusable() {
		spareParts.Put((*[PartSize]byte)(p.bytes))
		p.bytes = nil
	}
}
