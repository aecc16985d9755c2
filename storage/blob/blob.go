// Package blob is a long string of bytes in parts, each of them a storage chunk. Writing to it or
// growing it costs only the parts that are touched, now and in the next checkpoint, and a part that was
// never written takes no room.
//
// A blob is part of whatever node encodes it, so that node's WillChange must precede any change.
package blob

import "example.org/broker/storage"

const (
	// PartSize is the length of every part but the last.
	PartSize = 64 << 10
	// spanParts is the number of parts that one span lists.
	spanParts = 256
)

// zeros stands in for whatever was never written.
var zeros [PartSize]byte

// Blob is a string of bytes. The zero value is empty.
type Blob struct {
	size  int
	held  int  // the capacity of all parts
	first part // is all that most blobs need
	spans []*span
}

// span lists parts after the first. Those that were never written are nil, or beyond its length.
type span struct {
	storage.Chunk
	parts []*part
}

// part may be shorter than its share of the blob, and then stands for zeros after its end. So growth
// alone changes no part, and cannot disturb one that a checkpoint awaits.
type part struct {
	storage.Chunk
	bytes []byte

	ones    int32 // the bits that are set, if counted
	counted bool
	lent    bool // bytes must stay as they are, and a change needs a copy
}

// Len is the number of bytes.
func (b *Blob) Len() int { return b.size }

// Memory is about the number of bytes that the blob takes.
func (b *Blob) Memory() int {
	const own, perPart = 96, 8
	return own + b.held + b.size/PartSize*perPart
}

// Piece returns the bytes that lie together at an offset, which must be below Len. They are for reading
// only, and valid until the blob changes.
func (b *Blob) Piece(offset int) []byte {
	within := offset % PartSize
	if p := b.part(offset / PartSize); p != nil && within < len(p.bytes) {
		return p.bytes[within:]
	}
	return zeros[:min(PartSize-within, b.size-offset)]
}

// Lend is Piece for bytes that stay as they are for ever.
func (b *Blob) Lend(offset int) []byte {
	if p := b.part(offset / PartSize); p != nil {
		p.lent = true
	}
	return b.Piece(offset)
}

func (b *Blob) part(number int) *part {
	if number == 0 {
		return &b.first
	}
	if parts, i := b.spans[(number-1)/spanParts].parts, (number-1)%spanParts; i < len(parts) {
		return parts[i]
	}
	return nil
}

// Grow adds zeros, if the blob is shorter than size.
func (b *Blob) Grow(size int) {
	b.size = max(b.size, size)
	for (1+len(b.spans)*spanParts)*PartSize < size {
		b.spans = append(b.spans, &span{})
	}
}

// WriteAt copies data to an offset, and grows the blob if it has to.
func (b *Blob) WriteAt(chunks *storage.Chunks, data []byte, offset int) {
	b.Grow(offset + len(data))
	for len(data) > 0 {
		number, within := offset/PartSize, offset%PartSize
		p := b.open(chunks, number)
		share, room := min(PartSize, b.size-number*PartSize), cap(p.bytes)
		n := min(len(data), share-within)
		if room == 0 && n == share {
			p.bytes = copyOf(data[:n])
		} else {
			p.extend(share)
			copy(p.bytes[within:], data)
		}
		b.held += cap(p.bytes) - room
		data, offset = data[n:], offset+n
	}
}

// Adopt is WriteAt without the copy, at a multiple of PartSize. The blob takes over the memory.
func (b *Blob) Adopt(chunks *storage.Chunks, memory *[PartSize]byte, offset int) {
	b.Grow(offset + PartSize)
	p := b.open(chunks, offset/PartSize)
	b.held += PartSize - cap(p.bytes)
	p.bytes = memory[:]
}

// open makes a part ready to be changed.
func (b *Blob) open(chunks *storage.Chunks, number int) *part {
	p := &b.first
	if number > 0 {
		s, i := b.spans[(number-1)/spanParts], (number-1)%spanParts
		chunks.WillChange(s)
		if i >= len(s.parts) {
			s.parts = append(s.parts, make([]*part, i+1-len(s.parts))...)
		}
		if s.parts[i] == nil {
			s.parts[i] = &part{}
		}
		p = s.parts[i]
	}
	chunks.WillChange(p)
	if p.lent {
		b.held -= cap(p.bytes)
		b.fill(p, p.bytes)
	}
	p.counted, p.lent = false, false
	return p
}

// extend relies on a part's spare capacity being zeros, which holds because parts never shrink.
func (p *part) extend(size int) {
	if size > cap(p.bytes) {
		p.bytes = append(make([]byte, 0, min(PartSize, max(size, 2*cap(p.bytes)))), p.bytes...)
	}
	p.bytes = p.bytes[:size]
}

// Clone returns a copy that shares nothing with the blob.
func (b *Blob) Clone() *Blob {
	clone := &Blob{size: b.size}
	clone.fill(&clone.first, b.first.bytes)
	for _, s := range b.spans {
		parts := make([]*part, len(s.parts))
		for i, p := range s.parts {
			if p != nil {
				parts[i] = &part{}
				clone.fill(parts[i], p.bytes)
			}
		}
		clone.spans = append(clone.spans, &span{parts: parts})
	}
	return clone
}

// fill gives a part its own copy of some contents.
func (b *Blob) fill(p *part, contents []byte) {
	p.bytes = copyOf(contents)
	b.held += cap(p.bytes)
}
