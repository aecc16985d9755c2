package bloom

import (
	"bytes"
	"encoding/binary"

	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/flat"
)

// A dump is RedisBloom's. Its first piece has the iterator 1, and is a dumpHeader followed by a dumpLayer
// for each layer, little-endian and without padding. The layers' bits follow in pieces, each with an
// iterator of 1 + the number of bytes up to its end.
type (
	dumpHeader struct {
		Items                      uint64
		Layers, Options, Expansion uint32
	}
	dumpLayer struct {
		Size, Bits, Items      uint64
		ErrorRate, BitsPerItem float64
		Hashes                 uint32
		Capacity               uint64
		Log2Bits               uint8 // 0 unless Bits was rounded up to a power of two
	}
)

const (
	optionUnrounded  = 1
	optionWideHashes = 4
	optionNonScaling = 8

	headerIterator = 1
	// maxPiece is the least that proto-max-bulk-len can be, so that any server accepts any piece.
	maxPiece = 1 << 20
)

const errBadDump command.Error = "ERR received bad data"

func dumpHeaderOf(v *flat.Value) []byte {
	t := totalsOf(v)
	header := dumpHeader{uint64(t.items), uint32(t.layers), optionUnrounded | optionWideHashes, uint32(t.expansion)}
	if t.expansion == 0 {
		header.Options, header.Expansion = header.Options|optionNonScaling, uint32(defaultPlan.expansion)
	}
	dump, _ := binary.Append(nil, binary.LittleEndian, header) // fails only for a type of no fixed size
	for l := range layers(v) {
		dump, _ = binary.Append(dump, binary.LittleEndian, dumpLayer{
			Size: uint64(l.size), Bits: 8 * uint64(l.size), Items: uint64(l.items), ErrorRate: l.errorRate,
			BitsPerItem: bitsPerItem(l.errorRate), Hashes: uint32(l.hashes), Capacity: uint64(l.capacity),
		})
	}
	return dump
}

// parseDumpHeader returns the layers that a dump announces, or false if they make no filter.
func parseDumpHeader(dump []byte) (all []layer, ok bool) {
	var header dumpHeader
	r := bytes.NewReader(dump)
	if binary.Read(r, binary.LittleEndian, &header) != nil || header.Layers == 0 || header.Layers > maxHashes ||
		header.Options&^(optionUnrounded|optionNonScaling) != optionWideHashes || header.Expansion > maxExpansion {
		return nil, false
	}
	if header.Options&optionNonScaling != 0 {
		header.Expansion = 0
	}
	at := 0
	for range header.Layers {
		var d dumpLayer
		if binary.Read(r, binary.LittleEndian, &d) != nil || !d.valid() {
			return nil, false
		}
		l := layer{at, int64(d.Items), int64(d.Capacity), int(d.Size), d.ErrorRate, int(d.Hashes), int64(header.Expansion)}
		all, at, header.Items = append(all, l), l.end(), header.Items-d.Items
	}
	return all, r.Len() == 0 && header.Items == 0 && at <= maxFilterSize
}

func (d *dumpLayer) valid() bool {
	const roomiest = 1 << 40 // keeps the next layer's capacity from overflowing
	return d.Size > 0 && d.Size <= maxFilterSize && d.Bits == 8*d.Size && (d.Log2Bits == 0 || d.Bits == 1<<d.Log2Bits) &&
		d.ErrorRate > 0 && d.ErrorRate < 1 && d.Hashes > 0 && d.Hashes <= maxHashes &&
		d.Capacity > 0 && d.Capacity <= roomiest && d.Items <= d.Capacity
}

// locate returns where in the value a byte of the dumped bits lies, and how many are left of its layer
// from there on: none if there is no such byte.
func locate(v *flat.Value, position int64) (at, left int) {
	for l := range layers(v) {
		if position >= 0 && position < int64(l.size) {
			return l.bitsAt() + int(position), l.size - int(position)
		}
		position -= int64(l.size)
	}
	return 0, 0
}

func scanDump(c *keyspace.Call) error {
	v, err := readExisting(c)
	if err != nil {
		return err
	}
	iterator, err := command.Int(c.Args[2])
	if err != nil {
		return command.Error("Second argument must be numeric")
	}
	c.Reply.Array(2)
	if iterator == 0 {
		c.Reply.Int(headerIterator)
		c.Reply.Bulk(dumpHeaderOf(&v))
		return nil
	}
	at, left := locate(&v, iterator-headerIterator)
	size := min(left, maxPiece)
	if size == 0 {
		iterator = 0
	}
	c.Reply.Int64(iterator + int64(size))
	v.Reply(c.Reply, at, at+size)
	return nil
}

func loadChunk(c *keyspace.Call) error {
	iterator, err := command.Int(c.Args[2])
	if err != nil {
		return command.Error("ERR Second argument must be numeric")
	}
	e, err := edit(c)
	switch piece := c.Args[3]; {
	case err != nil:
	case e.Found:
		err = loadBits(&e, iterator, piece)
	case iterator == headerIterator:
		err = loadHeader(c, &e, piece)
	default:
		err = errNotFound
	}
	if err == nil {
		changed(c, "bf.loadchunk")
		c.Reply.OK()
	}
	return err
}

func loadHeader(c *keyspace.Call, e *flat.Editor, dump []byte) error {
	all, ok := parseDumpHeader(dump)
	if !ok {
		return errBadDump
	}
	if !affordable(c, all[len(all)-1].end()) {
		return errTooLarge
	}
	for _, l := range all {
		l.write(e)
	}
	return nil
}

func loadBits(e *flat.Editor, iterator int64, piece []byte) error {
	if iterator <= int64(len(piece)) {
		return errBadDump
	}
	at, left := locate(&e.Value, iterator-headerIterator-int64(len(piece)))
	switch {
	case left == 0:
		return command.Error("ERR invalid offset - no link found")
	case left < len(piece):
		return command.Error("ERR invalid chunk - Too big for current filter")
	}
	e.WriteAt(piece, at)
	return nil
}
