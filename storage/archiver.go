package storage

import (
	"errors"
	"path/filepath"

	"example.org/broker/storage/disk"
	"example.org/broker/storage/journal"
)

// parcelsInFlight is how far capturing may run ahead of the disk.
const parcelsInFlight = 2

// archiver is the goroutine that writes checkpoints to Badger.
type archiver struct {
	fs        disk.FS
	dir       string
	chunksDir string
	db        *chunkDB
	journal   *journal.Writer
	fail      func(error)
	wake      func()

	tasks   chan archiveTask
	results chan archiveResult
	stopped chan struct{}
}

// archiveTask is a parcel to store, or else the manifest that completes a checkpoint.
type archiveTask struct {
	parcel   *parcel
	manifest manifest
	garbage  []uint64
}

type archiveResult struct {
	archiveTask
	err error
}

// run ends when tasks is closed, or after it reported an error.
func (a *archiver) run(opened manifest) {
	defer close(a.stopped)
	defer a.db.reclaim(func(err error) {
		a.fail(err)
		a.wake()
	})()
	err := a.sweep(opened)
	for err == nil {
		task, open := <-a.tasks
		if !open {
			return
		}
		err = a.perform(task)
	}
	if !errors.Is(err, errLeft) {
		a.report(archiveResult{err: err})
	}
}

func (a *archiver) report(result archiveResult) {
	a.results <- result
	a.wake()
}

func (a *archiver) perform(task archiveTask) error {
	if task.parcel != nil {
		err := a.applyPatches(task.parcel)
		if err == nil {
			err = a.db.write(task.parcel)
		}
		if err == nil {
			a.report(archiveResult{archiveTask: task})
		}
		return err
	}
	if err := a.db.seal(task.manifest); err != nil {
		return err
	}
	if err := a.db.room.replaceFile(func() error { return task.manifest.write(a.fs, filepath.Join(a.dir, manifestName)) }); err != nil {
		return err
	}
	a.journal.Release(task.manifest.Journal)
	a.report(archiveResult{archiveTask: task})
	return a.db.remove(task.garbage)
}

// sweep finishes what the last run may have left undone: it deletes the chunks of an unfinished
// checkpoint and the garbage of the last complete one.
func (a *archiver) sweep(m manifest) error {
	// The copy may be of that unfinished checkpoint, or name a journal that was cleared since.
	if err := a.db.seal(m); err != nil {
		return err
	}
	if err := a.db.removeFrom(m.NextChunk); err != nil || m.Garbage == 0 {
		return err
	}
	list, err := a.db.read(m.Garbage)
	if err != nil {
		// At worst some space stays in use, and the next checkpoint has a list of its own.
		a.db.log.log.Warn().Err(&DamageError{Path: a.chunksDir, Err: err}).Msg("cannot read which chunks are garbage")
		return nil
	}
	return a.db.remove(decodeGarbage(list))
}
