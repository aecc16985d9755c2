package rawbadger

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// Guard runs code that reads mapped files or parses them on trust, as Badger's does. A panic becomes an
// error, and so does the SIGBUS of a bad sector or of a file that was shortened meanwhile.
func Guard(read func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %.100q", ErrUnreadable, fmt.Sprint(cause))
		}
	}()
	return read()
}

// ErrUnreadable is the error of a panic under Guard.
var ErrUnreadable = errors.New("it cannot be read")

// mapped is a file's contents. Only Guard may touch them.
type mapped struct {
	bytes []byte
	// used is where the hole at the end of a sparse file begins.
	used int
}

func mapFile(path string) (m mapped, err error) {
	f, err := os.Open(path)
	if err != nil {
		return m, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil || info.Size() == 0 {
		return m, err
	}
	if m.bytes, err = unix.Mmap(int(f.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_SHARED); err != nil {
		return m, &os.PathError{Op: "mmap", Path: path, Err: err}
	}
	for end := int64(0); ; m.used = int(end) {
		start, err := f.Seek(end, unix.SEEK_DATA)
		if err == nil {
			end, err = f.Seek(start, unix.SEEK_HOLE)
		}
		if err != nil {
			if !errors.Is(err, unix.ENXIO) { // the filesystem does not tell
				m.used = len(m.bytes)
			}
			return m, nil
		}
	}
}

func (m mapped) close() {
	if m.bytes != nil {
		_ = unix.Munmap(m.bytes) // it fails only for what is not a mapping
	}
}

// skipZeros returns the first offset from at on that holds anything, or else used.
func (m mapped) skipZeros(at int) int {
	for at < m.used && m.bytes[at] == 0 {
		at++
	}
	return min(at, m.used)
}
