package rawbadger

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"maps"
	"slices"

	"github.com/dgraph-io/badger/v4/pb"
	"github.com/dgraph-io/badger/v4/table"
	"github.com/dgraph-io/badger/v4/y"
	"google.golang.org/protobuf/proto"
)

// Badger's MANIFEST lists its tables:
//
//	file:   manifestMagic · records
//	record: size (4) · CRC-32C (4) · a pb.ManifestChangeSet
const (
	manifestMagic = "Bdgr\x00\x00\x00\x08"
	recordHeader  = 8
)

// listing is what a MANIFEST says, up to its first fault.
type listing struct {
	levels map[uint64]uint32 // by table
	end    int               // 0 if it does not even begin right

	// flushed is the table that the last record adds, if that is all it does. It begins at lastRecord.
	flushed    uint64
	lastRecord int
}

func parseManifest(contents []byte) listing {
	l := listing{levels: map[uint64]uint32{}}
	if !bytes.HasPrefix(contents, []byte(manifestMagic)) {
		return l
	}
	for l.end = len(manifestMagic); len(contents)-l.end >= recordHeader; {
		header, record := contents[l.end:], contents[l.end+recordHeader:]
		size := int(binary.BigEndian.Uint32(header))
		// Zeros pass for empty records, and Badger would skip them. Only the first may really be empty.
		if size == 0 && l.end > len(manifestMagic) {
			break
		}
		var set pb.ManifestChangeSet
		if size > len(record) || crc32.Checksum(record[:size], y.CastagnoliCrcTable) != binary.BigEndian.Uint32(header[4:]) ||
			proto.Unmarshal(record[:size], &set) != nil {
			break
		}
		l.flushed, l.lastRecord = 0, l.end
		l.end += recordHeader + size
		for _, change := range set.Changes {
			if change.Op == pb.ManifestChange_DELETE {
				delete(l.levels, change.Id)
			} else if l.levels[change.Id] = change.Level; len(set.Changes) == 1 && change.Level == 0 {
				l.flushed = change.Id
			}
		}
	}
	return l
}

// dropFlushed takes back the last record.
func (l *listing) dropFlushed() {
	delete(l.levels, l.flushed)
	l.flushed, l.end = 0, l.lastRecord
}

// openTable verifies every checksum of a table, which Badger does not.
func openTable(m mapped, id uint64) (t *table.Table, sound bool) {
	err := Guard(func() (err error) {
		if t, err = table.OpenInMemoryTable(m.bytes, id, &table.Options{}); err != nil {
			return err
		}
		return t.VerifyChecksum()
	})
	return t, err == nil
}

// iterators returns one for each table of level 0 and one for each other level, the newest first.
func iterators(levels map[uint32][]*table.Table) (all []y.Iterator) {
	for _, level := range slices.Sorted(maps.Keys(levels)) {
		tables := levels[level]
		if level > 0 {
			slices.SortFunc(tables, func(a, b *table.Table) int { return y.CompareKeys(a.Smallest(), b.Smallest()) })
			all = append(all, table.NewConcatIterator(tables, table.NOCACHE))
			continue
		}
		for _, t := range slices.Backward(tables) {
			all = append(all, t.NewIterator(table.NOCACHE))
		}
	}
	return all
}
