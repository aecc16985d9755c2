// Package storage keeps the data on disk. It knows bytes, not commands.
//
// Changes are recorded in batches, which go to a journal (commit.go). Now and then a checkpoint stores
// the chunks of the data that changed in Badger, and releases the journal up to there (checkpoint.go,
// chunks.go). Recovery loads the last checkpoint and replays the batches after it.
package storage

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"example.org/broker/internal/histogram"
	"example.org/broker/storage/disk"
	"example.org/broker/storage/journal"
)

// Options are fixed while a store is open. Only Dir is required.
type Options struct {
	Dir string
	Log zerolog.Logger
	// Wake is called from any goroutine when Commit and Work have something new to do.
	Wake func()
	// FS carries the journal and the manifest. Badger always uses the real filesystem.
	FS disk.FS
	// JournalFileSize applies to a new directory. It is a multiple of disk.BlockSize.
	JournalFileSize int64
	// Member makes the store part of a replicated group. Refill says that a new directory is to take the
	// place of a damaged one.
	Member, Refill bool
	// Resident is for the store of a serving broker. It keeps ballast, and waits for room on a full disk.
	// Any other leaves such a store's reserve alone, and fails with a *ShortageError instead.
	Resident bool
}

// SyncPolicy says when the journal is synced. Under each, a committed batch survives a killed process.
type SyncPolicy int

// The policies.
const (
	SyncAlways SyncPolicy = iota
	SyncEverySecond
	SyncNever
)

// Settings may change while a store is open.
type Settings struct {
	Sync SyncPolicy
	// CacheSize is the memory for evictable chunks.
	CacheSize int64
	// CheckpointSize is the size of journal from which a checkpoint may be due.
	CheckpointSize int64
}

// State is the data that a store keeps.
type State interface {
	// Encode writes the root of a checkpoint, and Decode reads it back.
	Encode(*Encoder)
	Decode(*Decoder)
	// Replay applies the records of one batch.
	Replay(*Decoder) error
}

// Stats describe a store for an operator.
type Stats struct {
	Batches, Checkpoints int64
	WriteTime            time.Duration       // of all batches
	WriteTimes           histogram.Histogram // of each, until the next commit
	CheckpointBytes      int64
	JournalBytes         int64
	CacheBytes           int64
	Checkpointing        bool
	LastCheckpoint       time.Time
	// The time that the last checkpoint took, and the one that is running so far.
	LastTook, Running time.Duration
}

// Store is an open data directory. One goroutine at a time may use it.
//
// The first failure to write is final: nothing more is committed, and Err tells why. What was in
// memory is then ahead of the disk, so the only way on is to recover.
type Store struct {
	options  Options
	settings Settings
	lock     *os.File
	manifest manifest
	db       *chunkDB
	chunks   Chunks
	failure  atomic.Pointer[error]
	stats    Stats

	journal      *journal.Writer
	member       *Member // nil on a single node
	awaited      bool    // the open batch counts even without records
	journalRoom  journalRoom
	open         Encoder
	spare        []byte
	sealed       uint64           // the last batch that takes no more records
	sealedBytes  int64            // its size in the journal
	end          journal.Position // after the last committed batch
	written      chan written     // from the last write
	writeTime    time.Duration    // a moving average
	journalBytes int64            // since the last complete checkpoint
	journalLimit int64            // while a checkpoint runs or waits to begin, and else 0

	gathered       int // the open batch's size at the last Gather
	gatheringSince time.Time
	committedAt    time.Time

	syncInBackground atomic.Bool
	stopSyncing      chan struct{}
	background       sync.WaitGroup // the goroutines that use the journal

	root      rootNode
	garbage   garbageNode
	running   *checkpoint
	requested bool
	snapshots []snapshotRequest // for the next checkpoint
	archiver  *archiver
	inFlight  int // tasks with the archiver
}

// Open locks a directory, which it makes if need be. Recover must follow.
func Open(o Options, settings Settings) (_ *Store, err error) {
	if o.FS == nil {
		o.FS = disk.Real{}
	}
	if o.Wake == nil {
		o.Wake = func() {}
	}
	s := &Store{options: o, written: make(chan written, 1), stopSyncing: make(chan struct{})}
	if s.lock, err = lockDirectory(o.FS, o.Dir); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			s.lock.Close()
		}
	}()
	o.JournalFileSize = cmp.Or(o.JournalFileSize, sizesAt(o.Dir).journalFile)
	if s.manifest, err = openManifest(o); err != nil {
		return nil, err
	}
	if err := s.checkMembership(); err != nil {
		return nil, err
	}
	if err := errors.Join(makeDirectory(o.FS, s.manifest.chunksDir(o.Dir)), makeDirectory(o.FS, s.journalDir().Path)); err != nil {
		return nil, err
	}
	if s.db, err = openChunkDB(o, s.manifest); err != nil {
		return nil, err
	}
	s.journalRoom.Store(s.db.room)
	s.resetChunks()
	s.Configure(settings)
	return s, nil
}

// Recover brings an empty state to where the last committed batch left it. From then on the store
// keeps that state.
func (s *Store) Recover(state State) error { return s.RecoverIf(state, func() error { return nil }) }

// RecoverIf is Recover for a caller that must see the state first. If admit fails, so does the store, and
// the directory keeps its manifest and its journal, and so its format.
func (s *Store) RecoverIf(state State, admit func() error) (err error) {
	defer func() { s.fail(err) }()
	defer CatchDamage(&err)

	m, dir := &s.manifest, s.journalDir()
	s.root.state = state
	s.loadCheckpoint()
	switch {
	case m.Group != nil:
		s.end, err = s.readLog()
	case m.Closed:
		m.Journal.Offset = 0
		s.end, err = m.Journal, journal.Clear(dir)
	default:
		s.end, err = journal.Read(dir, m.Journal, func(batch []byte) error {
			s.journalBytes += int64(len(batch))
			return state.Replay(&Decoder{buf: batch, chunks: &s.chunks})
		})
	}
	if err == nil {
		err = admit()
	}
	if err != nil {
		return err
	}

	m.Format, m.Run, m.Closed = Format, m.Run+1, false
	s.end.Run, s.sealed = m.Run, s.end.Batch
	if s.journal, err = journal.NewWriter(dir, m.Journal.File, s.end); err != nil {
		return err
	}
	s.end = s.journal.End()
	if err := s.db.room.replaceFile(func() error { return m.write(s.options.FS, filepath.Join(s.options.Dir, manifestName)) }); err != nil {
		return err
	}
	s.stats.LastCheckpoint = time.Now()
	s.startArchiver()
	s.background.Go(s.removeOtherGenerations())
	s.background.Go(func() { s.syncEverySecond(s.stopSyncing) })
	if s.options.Member && s.member == nil {
		err = s.becomeMember()
	}
	if s.member != nil {
		s.member.Log.Start(s.journal)
	}
	return err
}

// resetChunks forgets every node in memory.
func (s *Store) resetChunks() {
	s.chunks.stopFetching()
	s.chunks = Chunks{path: s.manifest.chunksDir(s.options.Dir), read: s.db.read, nextID: s.db.nextID, slabs: &s.db.slabs}
	s.chunks.cache.writtenBelow, s.chunks.readUnchecked = s.manifest.NextChunk, s.db.readUnchecked
	s.chunks.startFetching(s.options.Wake)
	s.Configure(s.settings)
}

// loadCheckpoint has the state decode the last checkpoint, if there is one.
func (s *Store) loadCheckpoint() {
	s.root.Chunk, s.garbage = Chunk{id: s.manifest.Root}, garbageNode{Chunk: Chunk{id: s.manifest.Garbage}}
	if s.root.Stored() {
		s.root.state.Decode(s.chunks.Load(&s.root))
	}
}

func (s *Store) startArchiver() {
	if s.journalRoom.Store(s.db.room); s.options.Resident {
		s.db.room.settle(s.manifest.JournalFileSize)
	}
	s.archiver = &archiver{
		fs: s.options.FS, dir: s.options.Dir, chunksDir: s.chunks.path, db: s.db, journal: s.journal, fail: s.fail,
		wake: s.options.Wake, stopped: make(chan struct{}),
		// Room for the parcels and a manifest, and for an error after them.
		tasks: make(chan archiveTask, parcelsInFlight+1), results: make(chan archiveResult, parcelsInFlight+2),
	}
	go s.archiver.run(s.manifest)
}

// stopArchiver lets it finish its tasks, and takes their results.
func (s *Store) stopArchiver() {
	if a := s.archiver; a != nil && a.tasks != nil {
		close(a.tasks)
		a.db.room.leave()
		<-a.stopped
		for a.tasks = nil; len(a.results) > 0; {
			s.accept(<-a.results)
		}
	}
}

// Close writes a last checkpoint, which leaves a single node's journal empty, unless the store has failed
// or is ahead of its group.
func (s *Store) Close() error {
	single := s.member == nil
	checkpointed := s.Err() == nil && (single || s.member.Settled()) && s.lastCheckpoint(single)
	s.chunks.stopFetching()
	close(s.stopSyncing)
	s.background.Wait()
	s.stopArchiver()
	if s.journal != nil {
		s.fail(s.journal.Close())
	}
	if s.Err() == nil && single && checkpointed {
		s.fail(journal.Clear(s.journalDir()))
	}
	s.fail(s.db.close())
	s.fail(s.lock.Close())
	return s.Err()
}

// Configure changes the settings.
func (s *Store) Configure(settings Settings) {
	s.settings, s.chunks.cache.budget = settings, settings.CacheSize
	s.syncInBackground.Store(settings.Sync == SyncEverySecond)
}

// Chunks returns the bookkeeping that data structures need in order to be checkpointed.
func (s *Store) Chunks() *Chunks { return &s.chunks }

// ID is the directory's unique name.
func (s *Store) ID() string { return s.manifest.Store }

// Stats returns the present figures.
func (s *Store) Stats() Stats {
	stats := s.stats
	stats.JournalBytes, stats.CacheBytes = s.journalBytes, s.chunks.cache.bytes
	if stats.Checkpointing = s.running != nil || s.requested; s.running != nil {
		stats.Running = time.Since(s.running.began)
	}
	return stats
}

// Err returns the failure that stopped the store, if any.
func (s *Store) Err() error {
	if err := s.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// Abandon stops the store because the data in memory can no longer be trusted.
func (s *Store) Abandon(cause error) { s.fail(cause) }

func (s *Store) fail(err error) {
	if err != nil {
		first := err // so that only a failure allocates
		s.failure.CompareAndSwap(nil, &first)
	}
}

func (s *Store) journalDir() journal.Dir {
	return journal.Dir{FS: s.options.FS, Path: filepath.Join(s.options.Dir, journalName), FileSize: s.manifest.JournalFileSize, Room: &s.journalRoom}
}
