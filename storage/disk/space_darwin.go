package disk

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func countedBlock(fs *unix.Statfs_t) uint64 { return uint64(fs.Bsize) }

// Allocate is not supported: macOS cannot fill the holes of a file without writing to them.
func Allocate(*os.File, int64, int64) error { return errors.ErrUnsupported }

// DropPages leaves a mapped file's pages to the kernel.
func DropPages([]byte) {}
