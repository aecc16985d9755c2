package storage

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"example.org/broker/storage/disk"
)

// What a data directory holds.
const (
	manifestName = "MANIFEST"
	journalName  = "journal"
	chunksName   = "chunks"
)

// lockDirectory makes the directory if need be, and keeps other processes out until the file is closed.
func lockDirectory(fsys disk.FS, path string) (*os.File, error) {
	if err := makeDirectory(fsys, path); err != nil {
		return nil, err
	}
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(dir.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		dir.Close()
		if errors.Is(err, unix.EWOULDBLOCK) {
			return nil, fmt.Errorf("%s is in use by another broker", path)
		}
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return dir, nil
}

// makeDirectory is a durable os.MkdirAll.
func makeDirectory(fsys disk.FS, path string) error {
	if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	parent := filepath.Dir(path)
	if err := makeDirectory(fsys, parent); err != nil {
		return err
	}
	if err := os.Mkdir(path, disk.DirPerm); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	return fsys.SyncDir(parent)
}

// openManifest reads the directory's manifest, or writes the first one.
func openManifest(o Options) (manifest, error) {
	path := filepath.Join(o.Dir, manifestName)
	m, found, err := readManifest(o.FS, path)
	if err != nil {
		return m, err
	} else if found {
		// A process that was killed may have left it in memory only, and recovery is about to rely on it.
		return m, o.FS.SyncDir(o.Dir)
	}
	names, err := o.FS.List(o.Dir)
	if err != nil {
		return m, err
	}
	if slices.ContainsFunc(names, func(name string) bool { return name == journalName || strings.HasPrefix(name, chunksName) }) {
		return m, disk.Damaged(path, "it is missing")
	}
	m = newManifest(o.JournalFileSize)
	if err := o.FS.SyncDir(filepath.Dir(o.Dir)); err != nil && !errors.Is(err, os.ErrPermission) {
		return m, err
	}
	return m, m.write(o.FS, path)
}
