package journal

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"syscall"

	"example.org/broker/storage/disk"
)

// Read passes each batch after from to apply, and returns the position after the last. It stops
// quietly at a batch that a crash cut short, and with a *disk.DamageError at anything worse. The
// bytes that apply gets are valid until it returns. It changes nothing.
func Read(dir Dir, from Position, apply func(batch []byte) error) (Position, error) {
	r, durable := reader{dir: dir}, dir.readMark()
	for at := from; ; {
		end, whole, err := r.batchAfter(at)
		if aligned := dir.align(at); !whole && aligned != at {
			var alignedErr error
			end, whole, alignedErr = r.batchAfter(aligned)
			if err == nil {
				err = alignedErr
			}
		}
		if !whole {
			if err == nil {
				err = r.checkEnd(at)
			}
			if err == nil && durable.Batch > at.Batch {
				err = r.missing(at, at.Batch+1)
			}
			return at, err
		}
		if err := apply(r.batch); err != nil {
			return at, fmt.Errorf("batch %d in %s: %w", end.Batch, dir.file(at.File), err)
		}
		at = end
	}
}

type reader struct {
	dir      Dir
	loaded   uint64 // number of the file in contents; files count from 1
	contents []byte
	batch    []byte
	// lenient reads zeros for whatever a file lacks.
	lenient bool
	// brokeOff is the furthest file into which a batch was followed.
	brokeOff uint64
}

// missing is the error for a batch that was durable, and is not whole after the position.
func (r *reader) missing(after Position, batch uint64) error {
	if r.brokeOff > after.File {
		return disk.Damaged(r.dir.file(r.brokeOff), "batch %d, which begins in %s, is missing", batch, r.dir.file(after.File))
	}
	return disk.Damaged(r.dir.file(after.File), "batch %d is missing at offset %d", batch, after.Offset)
}

// batchAfter reads the batch that begins exactly at the position into r.batch, if it is whole.
func (r *reader) batchAfter(at Position) (end Position, whole bool, err error) {
	at.Batch++
	r.batch = r.batch[:0]
	for first, missing := true, uint64(0); first || missing > 0; first = false {
		if err := r.load(at.File); err != nil {
			return at, false, err
		}
		s := sector(r.contents[at.Offset:][:sectorSize])
		if r.brokeOff = max(r.brokeOff, at.File); s.blank() {
			return at, false, nil
		}
		if !s.valid(at.Offset) {
			return at, false, disk.Damaged(r.dir.file(at.File), "wrong checksum at offset %d", at.Offset)
		}
		if s.batch() != at.Batch || s.first() != first || s.run() < at.Run || !first && s.run() != at.Run {
			return at, false, nil
		}
		payload := s.payload()
		if first {
			at.Run, missing, payload = s.run(), s.batchSize(), payload[batchHeader:]
		}
		payload = payload[:min(missing, uint64(len(payload)))]
		r.batch = append(r.batch, payload...)
		missing -= uint64(len(payload))
		at = r.dir.advance(at, sectorSize)
	}
	return at, true, nil
}

// checkEnd looks past the end for a batch that says that the one we miss was durable.
func (r *reader) checkEnd(end Position) error {
	for at := end; at.File <= end.File+1; at = r.dir.advance(at, sectorSize) {
		if err := r.load(at.File); err != nil {
			if at.File > end.File && errors.Is(err, fs.ErrNotExist) {
				return nil
			}
			return err
		}
		s := sector(r.contents[at.Offset:][:sectorSize])
		if s.first() && s.durable() > end.Batch && s.valid(at.Offset) {
			return r.missing(end, end.Batch+1)
		}
	}
	return nil
}

func (r *reader) load(number uint64) error {
	if number == r.loaded {
		return nil
	}
	if r.contents == nil {
		r.contents = make([]byte, r.dir.FileSize)
	}
	r.loaded = 0
	n, err := r.read(r.dir.file(number))
	if _, isDamage := errors.AsType[*disk.DamageError](err); err != nil && (!isDamage || !r.lenient) {
		return err
	}
	clear(r.contents[n:])
	r.loaded = number
	return nil
}

func (r *reader) read(path string) (int, error) {
	f, err := r.dir.FS.Open(path, disk.Buffered)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, &disk.DamageError{Path: path, Err: fs.ErrNotExist}
	} else if err != nil {
		return 0, err
	}
	defer f.Close()
	n, err := f.ReadAt(r.contents, 0)
	switch {
	case errors.Is(err, io.EOF):
		return n, disk.Damaged(path, "it has %d bytes of %d", n, r.dir.FileSize)
	case errors.Is(err, syscall.EIO):
		return n, disk.Damaged(path, "at offset %d: %w", n, syscall.EIO)
	}
	return n, err
}
