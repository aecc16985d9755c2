package sortedsets

import (
	"encoding/binary"
	"math"

	"example.org/broker/storage"
	"example.org/broker/storage/table"
)

// scoreTable maps members to scores. It is never stored, so it has no chunks to give up.
type scoreTable struct{ *table.Table }

func newScoreTable(chunks *storage.Chunks) *scoreTable { return &scoreTable{table.New(chunks)} }

func scoreIn(entry table.Entry) float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64(entry.Value))
}

func (t *scoreTable) score(member []byte) (float64, bool) {
	entry, found := t.Get(member)
	if !found {
		return 0, false
	}
	return scoreIn(entry), true
}

func (t *scoreTable) put(e Element) {
	var score [scoreSize]byte
	binary.LittleEndian.PutUint64(score[:], math.Float64bits(e.Score))
	t.Put(e.Member, table.Entry{Value: score[:]})
}
