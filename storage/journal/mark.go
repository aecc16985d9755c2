package journal

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"path/filepath"

	"example.org/broker/storage/disk"
)

// A batch says which of those before it were durable, but nothing in the files vouches for the last. If
// damage zeroed it, it would pass for one that a crash tore. So after each sync a small file is told how
// far the journal is durable:
//
//	mark: CRC-32C of the rest (4) · batch number (8) · file (8) · offset (8)
//
// The mark is never synced itself. It survives a killed process; after a power cut it may be behind or
// gone, but never ahead. So it is only ever a second witness, and its own failures are ignored.
const (
	// MarkName is that file's name.
	MarkName = "DURABLE"
	markSize = 28
)

func (d Dir) markPath() string { return filepath.Join(d.Path, MarkName) }

// readMark returns the zero Position if there is no sound mark.
func (d Dir) readMark() Position {
	f, err := d.FS.Open(d.markPath(), disk.Buffered)
	if err != nil {
		return Position{}
	}
	defer f.Close()
	var b [markSize]byte
	order := binary.LittleEndian
	if _, err := f.ReadAt(b[:], 0); err != nil || order.Uint32(b[:]) != crc32.Checksum(b[4:], castagnoli) {
		return Position{}
	}
	return Position{Batch: order.Uint64(b[4:]), File: order.Uint64(b[12:]), Offset: int64(order.Uint64(b[20:]))}
}

// marker writes the mark.
type marker struct {
	file   disk.File // nil if it could not be made
	buffer [markSize]byte
}

func (m *marker) open(dir Dir) {
	if f, err := dir.FS.Open(dir.markPath(), disk.Create); err == nil {
		m.file = f
	}
}

func (m *marker) set(durable Position) {
	if m.file == nil {
		return
	}
	b, order := m.buffer[:], binary.LittleEndian
	order.PutUint64(b[4:], durable.Batch)
	order.PutUint64(b[12:], durable.File)
	order.PutUint64(b[20:], uint64(durable.Offset))
	order.PutUint32(b, crc32.Checksum(b[4:], castagnoli))
	_, _ = m.file.WriteAt(b, 0)
}

func (m *marker) close() {
	if m.file != nil {
		m.file.Close()
	}
}

// harden makes durable what the last run may have left in memory only: the names of the files, and what
// it wrote after its mark, from the oldest file up to end. A sync alone would not do:
// once one has failed, Linux goes on serving the pages from memory, but never writes
// them unless they are written to again.
func (d Dir) harden(oldest uint64, end Position) error {
	if err := d.FS.SyncDir(d.Path); err != nil {
		return err
	}
	at := d.readMark()
	if at.File < oldest {
		at = Position{File: oldest}
	}
	for ; at.File <= end.File; at = (Position{File: at.File + 1}) {
		size := d.FileSize - at.Offset
		if at.File == end.File {
			size = end.Offset - at.Offset
		}
		if size <= 0 {
			break
		}
		f, err := d.FS.Open(d.file(at.File), disk.Buffered)
		if err != nil {
			return err
		}
		_, err = io.CopyBuffer(io.NewOffsetWriter(f, at.Offset), io.NewSectionReader(f, at.Offset, size), make([]byte, min(size, 1<<20)))
		if err == nil {
			err = f.Sync()
		}
		if err := errors.Join(err, f.Close()); err != nil {
			return err
		}
	}
	return nil
}
