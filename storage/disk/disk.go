// Package disk is the filesystem as the journal and the manifest see it, so that tests can make it
// slow, make it fail, or cut its power.
package disk

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"unsafe"
)

// Data is readable by its owner only.
const (
	FilePerm = 0o600
	DirPerm  = 0o700
)

// BlockSize is the alignment that the offset, size and memory of a Durable write must have.
const BlockSize = 4096

// BufferSize is that of NewBuffer, and of a huge page.
const BufferSize = 2 << 20

// NewBuffer returns memory for Durable writes. It is one huge page where the system grants that: a
// device then gets a write as one piece, instead of one for every 4 KiB.
func NewBuffer() []byte {
	b := make([]byte, 2*BufferSize)
	b = b[-uintptr(unsafe.Pointer(&b[0]))&(BufferSize-1):][:BufferSize]
	askForHugePage(b)
	return b
}

// Zero fills a new file with zeros, up to a multiple of BlockSize. Where it can, it bypasses the page cache:
// flushing all of them at once would hold up every other sync for many milliseconds.
func Zero(f File, size int64) error {
	const piece = 512 << 10
	zeros := NewBuffer()
	bypassCache(f)
	for offset := int64(0); offset < size; offset += piece {
		if _, err := f.WriteAt(zeros[:min(piece, size-offset)], offset); err != nil {
			return err
		}
	}
	return nil
}

// Mode is how a file is opened.
type Mode int

const (
	// Buffered writes are safe from a killed process, but from a power cut only after Sync.
	Buffered Mode = iota
	// Durable writes are on stable storage when they return.
	Durable
	// Create is Buffered on a new, empty file.
	Create
)

// FS is a filesystem. A name that was created, renamed or removed is durable only after SyncDir.
type FS interface {
	Open(path string, mode Mode) (File, error)
	Rename(from, to string) error
	Remove(path string) error
	List(dir string) ([]string, error)
	SyncDir(dir string) error
}

// File is an open file.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Sync() error
}

// Real is the operating system's filesystem.
type Real struct{}

// Open implements FS.
func (Real) Open(path string, mode Mode) (File, error) {
	switch mode {
	case Durable:
		return openDurable(path)
	case Create:
		return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_TRUNC, FilePerm)
	default:
		return os.OpenFile(path, os.O_RDWR, 0)
	}
}

// Rename implements FS.
func (Real) Rename(from, to string) error { return os.Rename(from, to) }

// Remove implements FS.
func (Real) Remove(path string) error { return os.Remove(path) }

// List implements FS.
func (Real) List(dir string) ([]string, error) {
	d, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer d.Close()
	return d.Readdirnames(0)
}

// SyncDir implements FS.
func (Real) SyncDir(dir string) error {
	d, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer d.Close()
	return d.Sync()
}

// TempSuffix marks a file that Replace has not finished.
const TempSuffix = ".new"

// Replace durably gives path the contents that fill writes, or leaves it as it was.
func Replace(fs FS, path string, fill func(File) error) error {
	f, err := fs.Open(path+TempSuffix, Create)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := fill(f); err != nil {
		return err
	}
	if err := f.Sync(); err != nil {
		return err
	}
	if err := fs.Rename(path+TempSuffix, path); err != nil {
		return err
	}
	return fs.SyncDir(filepath.Dir(path))
}

// DamageError says that stored data is missing or is not what was written.
type DamageError struct {
	Path string
	Err  error
}

// Damaged returns a *DamageError.
func Damaged(path, format string, args ...any) error {
	return &DamageError{Path: path, Err: fmt.Errorf(format, args...)}
}

func (e *DamageError) Error() string { return fmt.Sprintf("damaged data in %s: %v", e.Path, e.Err) }

func (e *DamageError) Unwrap() error { return e.Err }
