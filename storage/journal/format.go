// Package journal is the write-ahead log: numbered batches of bytes, each of them whole or absent
// after a crash.
//
// It is a series of files of one size, which are filled with zeros beforehand and reused, so that a
// durable write changes no filesystem metadata. They consist of sectors:
//
//	sector: CRC-32C (4) · run (4) · batch number × 2 + is first (8) · payload (496)
//	batch:  size (8) · last batch known to be durable (8) · term (8) · bytes, over as many sectors
//	        and files as it takes
//
// Numbers are little-endian. The checksum covers the rest of the sector and its offset. A batch begins
// in the sector after the previous one, or else at the next 4 KiB block. The term is 0 on a single node.
//
// A power cut leaves each sector old or new, and either has a valid checksum or is all zeros; a sector
// that is neither is damage. The run, which grows with each start of the server, keeps the remains of
// a torn batch from being mistaken for a part of the one that took its number.
package journal

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"path/filepath"

	"example.org/broker/storage/disk"
)

const (
	sectorSize    = 512
	sectorHeader  = 16
	sectorPayload = sectorSize - sectorHeader
	batchHeader   = 24
)

// Footprint is the space that a batch of the given size takes.
func Footprint(size int, durable bool) int64 {
	bytes := int64(batchHeader+size+sectorPayload-1) / sectorPayload * sectorSize
	if durable {
		bytes += -bytes & (disk.BlockSize - 1)
	}
	return bytes
}

// Dir is where and how a journal is kept.
type Dir struct {
	FS   disk.FS
	Path string
	// FileSize is a multiple of disk.BlockSize.
	FileSize int64
	// Room, if set, says when a new file may be made.
	Room Room
}

func (d Dir) file(number uint64) string { return filepath.Join(d.Path, fmt.Sprintf("%012d", number)) }

// Position is the point just after a batch.
type Position struct {
	Batch uint64 `json:"batch"`
	// Run is the least that a later batch can have.
	Run    uint32 `json:"run"`
	File   uint64 `json:"file"`
	Offset int64  `json:"offset"`
}

// advance moves by n bytes, which reach to the end of the file at most.
func (d Dir) advance(p Position, n int64) Position {
	if p.Offset += n; p.Offset == d.FileSize {
		p.File, p.Offset = p.File+1, 0
	}
	return p
}

// align moves to the start of a block, unless it is at one.
func (d Dir) align(p Position) Position { return d.advance(p, -p.Offset&(disk.BlockSize-1)) }

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	blank      [sectorSize]byte
)

type sector []byte

func (s sector) run() uint32     { return binary.LittleEndian.Uint32(s[4:]) }
func (s sector) batch() uint64   { return binary.LittleEndian.Uint64(s[8:]) >> 1 }
func (s sector) first() bool     { return s[8]&1 != 0 }
func (s sector) payload() []byte { return s[sectorHeader:] }
func (s sector) blank() bool     { return bytes.Equal(s, blank[:]) }

// Fields of a batch's first sector.
func (s sector) batchSize() uint64 { return binary.LittleEndian.Uint64(s.payload()) }
func (s sector) durable() uint64   { return binary.LittleEndian.Uint64(s.payload()[8:]) }

func (s sector) checksum(offset int64) uint32 {
	return crc32.Update(uint32(offset), castagnoli, s[4:])
}

func (s sector) valid(offset int64) bool {
	return binary.LittleEndian.Uint32(s) == s.checksum(offset)
}

// seal writes the header of a sector whose payload is in place.
func (s sector) seal(offset int64, run uint32, batch uint64, first bool) {
	binary.LittleEndian.PutUint32(s[4:], run)
	binary.LittleEndian.PutUint64(s[8:], batch<<1)
	if first {
		s[8] |= 1
	}
	binary.LittleEndian.PutUint32(s, s.checksum(offset))
}

// After returns the position after a durable batch of the given size that follows p.
func (d Dir) After(p Position, size int) Position {
	p = d.align(p)
	offset := p.Offset + Footprint(size, true)
	return Position{Batch: p.Batch + 1, Run: p.Run, File: p.File + uint64(offset/d.FileSize), Offset: offset % d.FileSize}
}

// Between is the number of bytes from one position to a later one.
func (d Dir) Between(from, to Position) int64 {
	return int64(to.File-from.File)*d.FileSize + to.Offset - from.Offset
}
