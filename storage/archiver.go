package storage

import (
	"encoding/binary"
	"path/filepath"
	"time"

	"example.org/broker/storage/disk"
	"example.org/broker/storage/journal"
)

// parcelsInFlight is how far capturing may run ahead of the disk.
const parcelsInFlight = 2

// archiver is the goroutine that writes checkpoints to Badger, and reclaims space between them.
type archiver struct {
	fs        disk.FS
	dir       string
	chunksDir string
	db        *chunkDB
	journal   *journal.Writer
	reclaimer reclaimer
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
	err := a.sweep(opened)
	for idle := time.After(0); err == nil; {
		var task archiveTask
		var open bool
		select {
		case task, open = <-a.tasks:
		default: // a checkpoint goes before reclaiming
			select {
			case task, open = <-a.tasks:
			case <-idle:
				idle, err = a.reclaim()
				continue
			}
		}
		if !open {
			return
		}
		if err = a.perform(task); idle == nil {
			idle = time.After(0)
		}
	}
	a.report(archiveResult{err: err})
}

func (a *archiver) reclaim() (<-chan time.Time, error) {
	more, after, err := a.reclaimer.step()
	if !more {
		return nil, err
	}
	return time.After(after), err
}

func (a *archiver) report(result archiveResult) {
	a.results <- result
	a.wake()
}

func (a *archiver) perform(task archiveTask) error {
	if task.parcel != nil {
		err := a.db.write(task.parcel)
		if err == nil {
			a.report(archiveResult{archiveTask: task})
		}
		return err
	}
	if err := a.db.seal(task.manifest); err != nil {
		return err
	}
	if err := task.manifest.write(a.fs, filepath.Join(a.dir, manifestName)); err != nil {
		return err
	}
	a.journal.Release(task.manifest.Journal)
	a.report(archiveResult{archiveTask: task})
	size, err := a.db.remove(task.garbage)
	a.reclaimer.garbage += size
	return err
}

// sweep finishes what the last run may have left undone: it deletes the chunks of an unfinished
// checkpoint and the garbage of the last complete one, and reclaims their space.
func (a *archiver) sweep(m manifest) error {
	// The copy may be of that unfinished checkpoint, or name a journal that was cleared since.
	if err := a.db.seal(m); err != nil {
		return err
	}
	if _, err := a.db.removeFrom(m.NextChunk); err != nil || m.Garbage == 0 {
		return err
	}
	a.reclaimer.garbage = reclaimFrom
	list, err := a.db.read(m.Garbage)
	if err != nil {
		return &DamageError{Path: a.chunksDir, Err: err}
	}
	var ids []uint64
	for id, n := binary.Uvarint(list); n > 0; id, n = binary.Uvarint(list) {
		ids, list = append(ids, id), list[n:]
	}
	_, err = a.db.remove(ids)
	return err
}
