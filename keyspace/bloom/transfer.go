package bloom

import (
	"bytes"
	"encoding/binary"

	"example.org/broker/keyspace"
	"example.org/broker/keyspace/flat"
	"example.org/broker/storage"
)

// RedisBloom saves a filter in the same terms as it dumps one.
type (
	// Header describes a filter.
	Header = dumpHeader
	// Layer describes one of its layers.
	Layer = dumpLayer
)

// MaxLayers is the most that a filter can have.
const MaxLayers = maxHashes

// Export describes a filter. bits returns a copy of those of one layer.
func Export(entry keyspace.Entry) (header Header, all []Layer, bits func(layer int) []byte) {
	v := flat.Of(entry)
	dump := bytes.NewReader(dumpHeaderOf(&v))
	_ = binary.Read(dump, binary.LittleEndian, &header) // it was written just now
	all = make([]Layer, header.Layers)
	_ = binary.Read(dump, binary.LittleEndian, all)
	return header, all, func(layer int) []byte {
		var position uint64
		for _, before := range all[:layer] {
			position += before.Size
		}
		at, size := locate(&v, int64(position))
		copied := make([]byte, size)
		v.ReadAt(copied, at)
		return copied
	}
}

// Builder puts a filter together from what Export, or RedisBloom, says about it.
type Builder struct {
	described []Layer
	contents  []byte
}

// Add appends a layer with its bits.
func (b *Builder) Add(l Layer, bits []byte) {
	l.Size = uint64(len(bits))
	b.described = append(b.described, l)
	b.contents = append(append(b.contents, make([]byte, headerSize)...), bits...)
}

// Finish returns the filter, or false if its parts make none.
func (b *Builder) Finish(chunks *storage.Chunks, header Header) (keyspace.Entry, bool) {
	dump, _ := binary.Append(nil, binary.LittleEndian, header) // fails only for a type of no fixed size
	dump, _ = binary.Append(dump, binary.LittleEndian, b.described)
	all, ok := parseDumpHeader(dump)
	if !ok {
		return keyspace.Entry{}, false
	}
	for _, l := range all {
		l.putHeader(b.contents[l.at:])
	}
	return flat.NewEntry(chunks, keyspace.Bloom, b.contents, 0), true
}
