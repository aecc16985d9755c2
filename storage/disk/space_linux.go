package disk

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func countedBlock(fs *unix.Statfs_t) uint64 { return uint64(fs.Frsize) }

// Allocate gives a range of a file real blocks, so that writing there cannot run out of space. It changes
// neither the contents nor the size, and returns errors.ErrUnsupported where the filesystem cannot.
func Allocate(f *os.File, offset, size int64) error {
	for {
		switch err := unix.Fallocate(int(f.Fd()), unix.FALLOC_FL_KEEP_SIZE, offset, size); {
		case err == nil:
			return nil
		case !errors.Is(err, unix.EINTR):
			return &os.PathError{Op: "allocate", Path: f.Name(), Err: err}
		}
	}
}

// DropPages takes a mapped file's pages out of the process. They stay in the page cache. The caller must
// know that the mapping lasts until it returns: any other memory would be zeroed.
func DropPages(mapping []byte) {
	_ = unix.Madvise(mapping, unix.MADV_DONTNEED) // only advice
}
