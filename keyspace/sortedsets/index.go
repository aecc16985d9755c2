package sortedsets

import (
	"encoding/binary"
	"math"

	"example.org/broker/storage"
	"example.org/broker/storage/table"
)

// index maps members to scores. It is never stored, so it has no chunks to give up.
type index struct {
	*table.Table
	value [scoreSize]byte // for put, which would otherwise allocate
}

func newIndex(chunks *storage.Chunks) *index { return &index{Table: table.New(chunks)} }

func scoreIn(entry table.Entry) float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64(entry.Value))
}

func (x *index) score(member []byte) (float64, bool) {
	entry, found := x.Get(member)
	if !found {
		return 0, false
	}
	return scoreIn(entry), true
}

func (x *index) put(e Element) {
	binary.LittleEndian.PutUint64(x.value[:], math.Float64bits(e.Score))
	x.Put(e.Member, table.Entry{Value: x.value[:]})
}
