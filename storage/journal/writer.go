package journal

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io/fs"
	"sync"

	"example.org/broker/storage/disk"
)

// Writer appends batches. One goroutine at a time may call Write; any may call Sync and Release.
// After an error from Write or Sync, both only repeat it: the journal must be opened again.
type Writer struct {
	dir     Dir
	supply  *supply
	staging []byte
	at      Position

	file       disk.File
	fileNumber uint64
	fileMode   disk.Mode

	// syncing is held for a whole sync. The kernel tells only one of two at a time that it has failed.
	syncing sync.Mutex

	mu              sync.Mutex
	written, synced Position
	failure         error
	mark            marker
}

// NewWriter continues a journal at end, where Read stopped, or starts one there. It keeps the files
// from oldest on. end.Run must be greater than any that the journal has seen. All before end is
// durable on return.
func NewWriter(dir Dir, oldest uint64, end Position) (*Writer, error) {
	if err := dir.harden(oldest, end); err != nil {
		return nil, err
	}
	files, err := newSupply(dir, oldest, end.File)
	if err != nil {
		return nil, err
	}
	end = dir.align(end)
	w := &Writer{dir: dir, supply: files, staging: disk.NewBuffer(), at: end, written: end, synced: end}
	if err := files.use(end.File); err != nil {
		w.Close()
		return nil, err
	}
	w.mark.open(dir)
	w.mark.set(end)
	return w, nil
}

// End is the position after the last batch. It must not be called during Write.
func (w *Writer) End() Position { return w.at }

// Write appends the next batch. If durable, it and all before it are on stable storage on return.
func (w *Writer) Write(batch []byte, durable bool) error {
	mode := disk.Buffered
	if durable {
		if err := w.Sync(); err != nil {
			return err
		}
		// Whole blocks only: rewriting a part of one could tear a batch that was acknowledged.
		mode, w.at = disk.Durable, w.dir.align(w.at)
	}
	var header [batchHeader]byte
	binary.LittleEndian.PutUint64(header[:], uint64(len(batch)))
	w.mu.Lock()
	binary.LittleEndian.PutUint64(header[8:], w.synced.Batch)
	failure := w.failure
	w.mu.Unlock()
	if failure != nil {
		return failure
	}

	w.at.Batch++
	for prefix := header[:]; prefix != nil || len(batch) > 0; prefix = nil {
		var size int
		size, batch = w.stage(prefix, batch)
		if err := w.writeStaged(size, mode); err != nil {
			return w.fail(err)
		}
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	if w.written = w.at; durable {
		w.noteSynced(w.at)
	}
	return w.failure
}

func (w *Writer) fail(err error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.failure = cmp.Or(w.failure, err)
	return w.failure
}

// noteSynced needs the lock.
func (w *Writer) noteSynced(to Position) {
	if w.failure == nil && to.Batch > w.synced.Batch {
		w.synced = to
		w.mark.set(to)
	}
}

// stage makes sectors of the header, if any, and of as much of the bytes as one write can take.
func (w *Writer) stage(header, bytes []byte) (size int, rest []byte) {
	limit := int(min(disk.BufferSize-w.at.Offset%disk.BlockSize, w.dir.FileSize-w.at.Offset))
	for ; size < limit && (header != nil || len(bytes) > 0); size, header = size+sectorSize, nil {
		s := sector(w.staging[size:][:sectorSize])
		payload := s.payload()[copy(s.payload(), header):]
		n := copy(payload, bytes)
		clear(payload[n:])
		bytes = bytes[n:]
		s.seal(w.at.Offset+int64(size), w.at.Run, w.at.Batch, header != nil)
	}
	return size, bytes
}

// writeStaged fills up the last block with zeros. A Durable write needs that, and before a Buffered one that left a
// part of a block as it was, the kernel would read it from the disk. The next Buffered batch takes their place.
func (w *Writer) writeStaged(size int, mode disk.Mode) error {
	if w.file == nil || w.fileNumber != w.at.File || w.fileMode != mode {
		if err := errors.Join(w.closeFile(), w.supply.use(w.at.File)); err != nil {
			return err
		}
		f, err := w.dir.FS.Open(w.dir.file(w.at.File), mode)
		if err != nil {
			return err
		}
		w.file, w.fileNumber, w.fileMode = f, w.at.File, mode
	}
	padding := int(-(w.at.Offset + int64(size)) & (disk.BlockSize - 1))
	clear(w.staging[size:][:padding])
	_, err := w.file.WriteAt(w.staging[:size+padding], w.at.Offset)
	if w.at = w.dir.advance(w.at, int64(size)); mode == disk.Durable {
		w.at = w.dir.align(w.at)
	}
	return err
}

// Sync makes the batches that were written durable.
func (w *Writer) Sync() error {
	w.syncing.Lock()
	defer w.syncing.Unlock()
	w.mu.Lock()
	from, to, failure := w.synced, w.written, w.failure
	w.mu.Unlock()
	if failure != nil || from.Batch == to.Batch {
		return failure
	}
	for number := max(from.File, w.supply.needed()); number <= to.File; number++ {
		f, err := w.dir.FS.Open(w.dir.file(number), disk.Buffered)
		if err == nil {
			err = errors.Join(f.Sync(), f.Close())
		}
		if released := errors.Is(err, fs.ErrNotExist) && number < w.supply.needed(); err != nil && !released {
			return w.fail(err)
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.noteSynced(to)
	return w.failure
}

// Release says that no reader will start before the position any more.
func (w *Writer) Release(before Position) { w.supply.release(before.File) }

// Close stops the writer. It does not sync.
func (w *Writer) Close() error {
	w.supply.stop()
	w.mark.close()
	return w.closeFile()
}

func (w *Writer) closeFile() error {
	f := w.file
	if f == nil {
		return nil
	}
	w.file = nil
	return f.Close()
}

// Synced is the number of the last batch that is durable. Any goroutine may call it.
func (w *Writer) Synced() uint64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.synced.Batch
}
