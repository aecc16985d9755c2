// Package atomicfile replaces a file that lies outside the store, where others may be writing too.
package atomicfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"example.org/broker/storage/disk"
)

// Write has fill write a file, at a path or at the target of a link. Whatever happens, that has what it had or
// else all of the new file, synced. Only its owner can read it, unless fill changes that.
func Write(path string, fill func(*os.File) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	f, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.partial")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(f.Name()) // which finds nothing after the rename
	if err = fill(f); err == nil {
		err = f.Sync()
	}
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	if err := os.Rename(f.Name(), path); err != nil {
		return err
	}
	return disk.Real{}.SyncDir(filepath.Dir(path))
}
