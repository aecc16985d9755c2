package storage

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rs/zerolog"
	"golang.org/x/sys/unix"

	"example.org/broker/storage/disk"
)

// What a data directory holds.
const (
	manifestName = "MANIFEST"
	journalName  = "journal"
	chunksName   = "chunks"
)

func isDataName(name string) bool { return name == journalName || strings.HasPrefix(name, chunksName) }

func errNewerFormat(path string, format int) error {
	return fmt.Errorf("%s has format %d, and this version of broker reads up to %d", path, format, Format)
}

// lockDirectory makes the directory if need be, and keeps other processes out until the file is closed.
func lockDirectory(fsys disk.FS, path string) (*os.File, error) {
	if err := makeDirectory(fsys, path); err != nil {
		return nil, err
	}
	return flock(path, unix.LOCK_EX)
}

func flock(path string, how int) (*os.File, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(dir.Fd()), how|unix.LOCK_NB); err != nil {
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
	if slices.ContainsFunc(names, isDataName) {
		return m, disk.Damaged(path, "it is missing")
	}
	m = newManifest(o.JournalFileSize)
	if err := o.FS.SyncDir(filepath.Dir(o.Dir)); err != nil && !errors.Is(err, os.ErrPermission) {
		return m, err
	}
	return m, m.write(o.FS, path)
}

// createDirectory makes a closed data directory, which must not exist yet. fill writes the chunks, and notes
// in the manifest how to reach them. After an error there is no directory, and after a crash one that does
// not open.
func createDirectory(dir string, fill func(*manifest, *chunkDB) error) (err error) {
	if err := os.Mkdir(dir, disk.DirPerm); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, os.RemoveAll(dir))
		}
	}()
	fsys, m := disk.Real{}, newManifest(defaultJournalFileSize)
	if err := makeDirectory(fsys, m.chunksDir(dir)); err != nil {
		return err
	}
	db, err := openChunkDB(Options{Dir: dir, FS: fsys, Log: zerolog.Nop()}, m)
	if err != nil {
		return err
	}
	stop := db.reclaim(db.log.fail) // which also keeps the value logs out of resident memory
	if err = fill(&m, db); err == nil {
		err = db.seal(m)
	}
	stop()
	if err := errors.Join(err, db.close()); err != nil {
		return err
	}
	return errors.Join(m.write(fsys, filepath.Join(dir, manifestName)), fsys.SyncDir(filepath.Dir(dir)))
}
