package dictionary

import (
	"bytes"
	"slices"

	"example.org/broker/keyspace"
	"example.org/broker/storage"
	"example.org/broker/storage/table"
)

// The stored form of a dictionary that is not packed, within its key's page:
//
//	object: 0, list | 1, a child that holds a list | 2, table
//	list:   sorted, n, bytes of the names and short values, then n × (name, deadline, is blob, value or blob)
//	table:  see package table; every kind is 0, and every object a blob
//	blob:   size, then a child for each partSize bytes, which holds them as a string
const (
	storedList = iota
	storedListChild
	storedTable
)

const partSize = 64 << 10

// object is a *timed, a *listed or a *hashed.
type object interface {
	keyspace.Object
	due() int64
	memory() int
}

func decode(d *storage.Decoder) keyspace.Object {
	switch d.Count() {
	case storedList:
		l := new(listed).decode(d)
		if l.timed > 0 && l.blobs == nil {
			if t := timedOf(l.all); t != nil {
				return t
			}
		}
		return l
	case storedListChild:
		l := new(listed)
		return l.decode(d.LoadChild(&l.node))
	case storedTable:
		h := &hashed{}
		h.table = table.Decode(d, func(_ uint8, d *storage.Decoder) table.Object {
			b := decodeBlob(d)
			h.outside += len(b.bytes)
			return b
		})
		return h
	}
	d.Malformed("a hash or a set in an unknown form")
	return nil
}

func (h *hashed) Encode(e *storage.Encoder) {
	e.Count(storedTable)
	h.table.Encode(e)
}

func (h *hashed) Drop(chunks *storage.Chunks) { h.table.Drop(chunks) }

func (t *timed) Encode(e *storage.Encoder) {
	size := 0
	for item := range t.all {
		size += len(item.Member) + len(item.Value)
	}
	e.Count(storedList)
	encodeListHead(e, false, t.items.len(), size)
	for item := range t.all {
		encodeListItem(e, item, nil)
	}
}

// listNode is a list as a chunk of its own, which spares the key's page from growing with it.
type listNode struct {
	storage.Chunk
	of *listed
}

func (n *listNode) Encode(e *storage.Encoder) { n.of.encodeList(e) }

// Encode keeps a list in the page if it is no larger than a packed value. It can only have become so
// by changing, so its node has no stored copy then.
func (l *listed) Encode(e *storage.Encoder) {
	if l.live <= keyspace.MaxPacked {
		e.Count(storedList)
		l.encodeList(e)
		return
	}
	l.node.of = l
	e.Count(storedListChild)
	e.Child(&l.node)
}

func (l *listed) encodeList(e *storage.Encoder) {
	encodeListHead(e, l.sorted, len(l.slots), l.live)
	for i := range l.slots {
		encodeListItem(e, l.item(i), l.blob(i))
	}
}

func encodeListHead(e *storage.Encoder, sorted bool, count, size int) {
	e.Bool(sorted)
	e.Count(count)
	e.Count(size)
}

// encodeListItem takes the blob that has the item's value, or nil.
func encodeListItem(e *storage.Encoder, item keyspace.Item, b *blob) {
	e.Bytes(item.Member)
	e.Int(item.Deadline)
	if e.Bool(b != nil); b != nil {
		b.Encode(e)
	} else {
		e.Bytes(item.Value)
	}
}

func (l *listed) decode(d *storage.Decoder) *listed {
	l.sorted = d.Bool()
	count := d.Count()
	l.reserve(count, d.Count())
	for i := range count {
		name, deadline := d.Bytes(), d.Int()
		if isBlob := d.Bool(); isBlob {
			l.insert(i, name, nil)
			l.keepBlob(i, decodeBlob(d))
		} else {
			l.insert(i, name, d.Bytes())
		}
		l.setDeadline(i, deadline)
	}
	return l
}

func (l *listed) Drop(chunks *storage.Chunks) {
	chunks.Forget(&l.node, 0)
	for _, b := range l.blobs {
		if b != nil {
			chunks.Discard(b)
		}
	}
}

// blob is a long value. It never changes, so it is stored once however often the items beside it do.
type blob struct {
	bytes []byte
	parts []part
}

type part struct {
	storage.Chunk
	bytes []byte
}

func newBlob(value []byte) *blob { return blobOf(bytes.Clone(value)) }

// blobOf returns a blob that owns the given bytes.
func blobOf(value []byte) *blob {
	b := &blob{bytes: value, parts: make([]part, 0, (len(value)+partSize-1)/partSize)}
	for piece := range slices.Chunk(value, partSize) {
		b.parts = append(b.parts, part{bytes: piece})
	}
	return b
}

func (p *part) Encode(e *storage.Encoder) { e.Bytes(p.bytes) }

func (b *blob) Encode(e *storage.Encoder) {
	e.Count(len(b.bytes))
	for i := range b.parts {
		e.Child(&b.parts[i])
	}
}

func decodeBlob(d *storage.Decoder) *blob {
	b := blobOf(make([]byte, d.Count()))
	for i := range b.parts {
		copy(b.parts[i].bytes, d.LoadChild(&b.parts[i]).Bytes())
	}
	return b
}

// Drop gives up one part at a time, since a running checkpoint may have to copy each.
func (b *blob) Drop(chunks *storage.Chunks) {
	chunks.Forget(&b.parts[0], 0)
	if b.parts = b.parts[1:]; len(b.parts) > 0 {
		chunks.Discard(b)
	}
}
