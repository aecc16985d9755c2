package rdb

import (
	"bytes"
	"cmp"
	"iter"
	"slices"

	"example.org/broker/keyspace/flat"
	"example.org/broker/storage/blob"
)

// maxCompressed is the longest string of a snapshot that is loaded whole, as compressing it takes.
const maxCompressed = 1 << 20

// flatString is String for a value, which it does not put together if it is long.
func (e *Encoder) flatString(v flat.Value) {
	if v.Len() <= blob.PartSize {
		e.String(v.Bytes())
	} else {
		e.longString(v)
	}
}

// longString compresses each part by itself, since one run of LZF data can follow any other.
func (e *Encoder) longString(v flat.Value) {
	var compressed [][]byte // nil for a part that does not shrink
	size := 0
	for part := range e.parts(&v) {
		data := bytes.Clone(e.compressor.compress(part))
		compressed, size = append(compressed, data), size+cmp.Or(len(data), literalsSize(len(part)))
	}
	if size+leastSaving > v.Len() {
		e.plainString(v.Len(), e.parts(&v))
		return
	}
	e.beginCompressed(size, v.Len())
	for part := range e.parts(&v) {
		if compressed[0] == nil {
			e.pending = appendLiterals(e.pending, part)
		} else {
			e.bytes(compressed[0])
		}
		compressed = compressed[1:]
		e.spill()
	}
}

// parts divides a value by its length alone, so that equal ones come out alike.
func (e *Encoder) parts(v *flat.Value) iter.Seq[[]byte] {
	e.part = slices.Grow(e.part, blob.PartSize)
	return func(yield func([]byte) bool) {
		for offset := 0; offset < v.Len() && yield(v.Window(e.part[:min(blob.PartSize, v.Len()-offset)], offset)); {
			offset += blob.PartSize
		}
	}
}

func (e *Encoder) plainString(size int, pieces iter.Seq[[]byte]) {
	e.count(size)
	for piece := range pieces {
		e.bytes(piece)
		if e.spill(); e.err != nil {
			return
		}
	}
}
