package storage

import "hash/crc32"

// Span names a run of strings within a node's stored form. Its checksum was taken when the whole had just
// passed its own, so the run can be read and verified by itself.
type Span struct {
	offset, size, sum uint32
	Strings           uint32
}

// NewSpan describes the strings from one offset to another of a stored form that was just loaded.
func NewSpan(contents []byte, from, to, strings int) Span {
	return Span{uint32(from), uint32(to - from), crc32.Checksum(contents[from:to], castagnoli), uint32(strings)}
}

// excerpt is the span that was read last. A command tends to ask for the same one again.
type excerpt struct {
	id      uint64
	span    Span
	strings []byte
	offsets []uint32
}

// Excerpt reads a span of a stored node without loading it, and returns what Decoder.Strings would. That is valid
// as long as a retired slab is. It returns nil if the read has failed in any way, or might be slow while the
// work can still be broken off. The caller must then load the node.
func (cs *Chunks) Excerpt(n Node, span Span) (strings []byte, offsets []uint32) {
	id, last := n.chunk().id, &cs.excerpt
	if last.id == id && last.span == span {
		return last.strings, last.offsets
	}
	if cs.readUnchecked == nil || !cs.altered && !cs.fetcher.isQuick() {
		return nil, nil
	}
	strings = cs.Slab(int(span.size))[:span.size]
	start := cs.fetcher.startTiming()
	found := cs.readUnchecked(id, int(span.offset), strings)
	cs.fetcher.stopTiming(start)
	if !found || crc32.Checksum(strings, castagnoli) != span.sum {
		cs.retire(strings)
		return nil, nil
	}
	cs.stats.Loads++
	cs.retire(last.strings)
	offsets = make([]uint32, span.Strings)
	d := Decoder{buf: strings, chunks: cs}
	*last = excerpt{id, span, d.Strings(offsets), offsets}
	return last.strings, offsets
}
