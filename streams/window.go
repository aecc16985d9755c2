package streams

import (
	"bytes"
	"encoding/binary"

	"example.org/broker/storage"
	"example.org/broker/storage/chain"
)

// sweepLimit is how many expired receipts each new one takes away. Readers pass over the rest.
const sweepLimit = 4

// receipt says that what a producer sent under an iid became the entry with an ID.
type receipt struct {
	producer, iid []byte
	id            ID
}

// window holds a stream's receipts, each in three orders. A producer or an iid is written after its
// length, and an ID in its binary form:
//
//	byName:     producer, iid, ID    to find a duplicate
//	byProducer: producer, ID, iid    to bound each producer's share
//	byAge:      ID, producer, iid    to let them expire
type window struct {
	storage.Chunk
	byName, byProducer, byAge chain.Set

	scratch []byte
}

func newWindow(chunks *storage.Chunks) *window {
	return &window{byName: chain.NewSet(chunks), byProducer: chain.NewSet(chunks), byAge: chain.NewSet(chunks)}
}

// Each of these keys is valid until the next one is made.

func (w *window) nameKey(r receipt) []byte {
	w.scratch = r.id.AppendKey(appendString(appendString(w.scratch[:0], r.producer), r.iid))
	return w.scratch
}

func (w *window) producerKey(r receipt) []byte {
	w.scratch = appendString(r.id.AppendKey(appendString(w.scratch[:0], r.producer)), r.iid)
	return w.scratch
}

func (w *window) ageKey(r receipt) []byte {
	w.scratch = appendString(appendString(r.id.AppendKey(w.scratch[:0]), r.producer), r.iid)
	return w.scratch
}

func (w *window) producerAt(position int) (r receipt) {
	producer, rest := cutString(w.byProducer.At(position))
	iid, _ := cutString(rest[KeySize:])
	return receipt{producer, iid, KeyID(rest)}
}

// find returns the ID in a receipt, whether or not it has expired.
func (w *window) find(producer, iid []byte) (ID, bool) {
	key := w.nameKey(receipt{producer: producer, iid: iid})
	if position := w.byName.Rank(key); position < w.byName.Len() {
		if id, found := bytes.CutPrefix(w.byName.At(position), key[:len(key)-KeySize]); found {
			return KeyID(id), true
		}
	}
	return ID{}, false
}

// put adds a receipt in place of any with the same names. If the producer has maxSize already, its
// oldest one goes.
func (w *window) put(r receipt, maxSize int) {
	if expired, found := w.find(r.producer, r.iid); found {
		w.remove(receipt{r.producer, r.iid, expired})
	}
	if first := w.byProducer.Rank(w.producerKey(receipt{producer: r.producer})); first+maxSize <= w.byProducer.Len() &&
		bytes.Equal(w.producerAt(first+maxSize-1).producer, r.producer) {
		w.remove(w.producerAt(first))
	}
	w.byName.Add(w.nameKey(r))
	w.byProducer.Add(w.producerKey(r))
	w.byAge.Add(w.ageKey(r))
}

func (w *window) remove(r receipt) {
	w.byName.Remove(w.nameKey(r))
	w.byProducer.Remove(w.producerKey(r))
	w.byAge.Remove(w.ageKey(r))
}

// sweep removes a few of the receipts from before an ID.
func (w *window) sweep(oldest ID) {
	for left := sweepLimit; left > 0 && w.byAge.Len() > 0; left-- {
		key := w.byAge.At(0)
		if !KeyID(key).Less(oldest) {
			return
		}
		producer, rest := cutString(key[KeySize:])
		iid, _ := cutString(rest)
		w.remove(receipt{producer, iid, KeyID(key)})
	}
}

// producerEnd returns the position in byProducer that follows a producer's receipts.
func (w *window) producerEnd(producer []byte) int {
	beyond := bytes.Repeat([]byte{0xff}, KeySize+binary.MaxVarintLen64) // any ID and length
	return w.byProducer.Rank(append(appendString(nil, producer), beyond...))
}

// count returns the number of receipts from an ID on, and of the producers that they belong to.
func (w *window) count(oldest ID) (receipts, producers int) {
	for next := 0; next < w.byProducer.Len(); {
		next = w.producerEnd(w.producerAt(next).producer)
		if !w.producerAt(next - 1).id.Less(oldest) {
			producers++
		}
	}
	return w.byAge.Len() - w.byAge.Rank(oldest.AppendKey(nil)), producers
}
