package disk

import (
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"os"

	"golang.org/x/sys/unix"
)

// Space is what a filesystem has.
type Space struct {
	Capacity, Free int64
	// Unused is Free and what the filesystem keeps for privileged users.
	Unused int64
	// Inodes is how many more files it can hold.
	Inodes int64
}

// SpaceAt describes the filesystem that holds a path.
func SpaceAt(path string) (Space, error) {
	var fs unix.Statfs_t
	if err := unix.Statfs(path, &fs); err != nil {
		return Space{}, &os.PathError{Op: "statfs", Path: path, Err: err}
	}
	// Filesystems say in two ways that they have no limit: with a total of 0, or with a huge one.
	const unlimited = math.MaxInt64 >> 8
	amount := func(count, total, unit uint64) int64 {
		if total == 0 || count > unlimited/unit {
			return unlimited
		}
		return int64(count * unit)
	}
	block := max(countedBlock(&fs), 1)
	return Space{
		Capacity: amount(fs.Blocks, fs.Blocks, block),
		Free:     amount(fs.Bavail, fs.Blocks, block),
		Unused:   amount(fs.Bfree, fs.Blocks, block),
		Inodes:   amount(fs.Ffree, fs.Files, 1),
	}, nil
}

// IsFull reports whether an error is for want of space, inodes or descriptors, and so may pass.
func IsFull(err error) bool {
	errno, _ := errors.AsType[unix.Errno](err)
	return errno == unix.ENOSPC || errno == unix.EDQUOT || errno == unix.EMFILE || errno == unix.ENFILE
}

// Fill stands in for Allocate. It writes noise from one offset to another, since a filesystem that
// compresses would find no need to store zeros.
func Fill(f io.WriterAt, from, to int64) error {
	_, err := io.Copy(io.NewOffsetWriter(f, from), io.LimitReader(rand.NewChaCha8([32]byte{}), to-from))
	return err
}
