package storage

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Adopt replaces all data with that of a closed data directory on the same filesystem, which it uses up.
// It must be called between transactions. After a crash there is either the old data or the new. An error
// leaves the old data in place, unless it stops the store.
func (s *Store) Adopt(dir string) error {
	s.Flush()
	if err := s.finishCheckpoint(); err != nil {
		return err
	}
	next := s.manifest
	next.Journal = s.end
	return s.adopt(dir, next)
}

// adopt writes the next manifest, with the directory's checkpoint in it.
func (s *Store) adopt(dir string, next manifest) (err error) {
	o := s.options
	theirs, found, err := readManifest(o.FS, filepath.Join(dir, manifestName))
	if err == nil && (!found || !theirs.Closed || theirs.Root == 0) {
		err = fmt.Errorf("%s is not a closed data directory", dir)
	}
	if err = cmp.Or(s.Err(), err); err != nil {
		return err
	}
	next.Generation++
	next.Root, next.Garbage, next.NextChunk = theirs.Root, theirs.Garbage, theirs.NextChunk
	path := next.chunksDir(o.Dir)
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	if err := os.Rename(theirs.chunksDir(dir), path); err != nil {
		return err
	}
	db, err := openChunkDB(o, next)
	if err != nil {
		return errors.Join(err, os.RemoveAll(path))
	}

	defer func() { s.fail(err) }()
	defer CatchDamage(&err)
	s.stopArchiver()
	s.chunks.stopFetching()
	old := s.db
	s.db = db
	if err := errors.Join(old.close(), s.Err(), o.FS.SyncDir(o.Dir), s.journal.Sync()); err != nil {
		return err
	}
	if err := next.write(o.FS, filepath.Join(o.Dir, manifestName)); err != nil {
		return err
	}
	s.manifest = next
	s.journal.Release(next.Journal)
	s.background.Go(s.removeOtherGenerations())
	s.restart()
	return os.RemoveAll(dir)
}

// restart takes the state back to the last checkpoint. The archiver must be stopped.
func (s *Store) restart() {
	s.journalBytes, s.journalLimit, s.inFlight = 0, 0, 0
	s.resetChunks()
	s.startArchiver()
	s.loadCheckpoint()
}

// removeOtherGenerations returns a function that deletes the chunks which the manifest no longer names,
// or never came to name.
func (s *Store) removeOtherGenerations() func() {
	var paths []string
	names, err := s.options.FS.List(s.options.Dir)
	upcoming := manifest{Generation: s.manifest.Generation + 1}.chunksDir(s.options.Dir)
	for _, name := range names {
		switch path := filepath.Join(s.options.Dir, name); {
		case path == upcoming: // now, or the next Adopt could take the name meanwhile
			err = errors.Join(err, os.RemoveAll(path))
		case strings.HasPrefix(name, chunksName) && path != s.manifest.chunksDir(s.options.Dir):
			paths = append(paths, path)
		}
	}
	return func() {
		for _, path := range paths {
			err = errors.Join(err, os.RemoveAll(path))
		}
		if err != nil {
			s.options.Log.Warn().Err(err).Msg("cannot delete data that was replaced")
		}
	}
}

// Reload writes a checkpoint, and has the state decode it in place of all that it holds. It must be
// called between transactions. A failure stops the store, since the state may be half replaced.
func (s *Store) Reload() (err error) {
	if err := s.Checkpoint(); err != nil {
		return err
	}
	defer func() { s.fail(err) }()
	defer CatchDamage(&err)

	// The old nodes are not dropped, because the new ones take over their chunks.
	old := s.chunks.cache
	s.chunks.cache = cache{budget: old.budget, writtenBelow: old.writtenBelow}
	s.root.state.Decode(s.chunks.Load(&s.root))
	return nil
}
