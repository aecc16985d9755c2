package storage

import (
	"encoding/binary"
	"time"

	"example.org/broker/storage/journal"
)

// A checkpoint is due when what it gains is payback times the stored bytes that it must write again. It gains
// the journal that it releases, the space that it frees, and idleCredit for each second since the last. So
// large data with scattered changes is written half as much as its journal, as long as the cache can hold them.
// And none is due before minAge, unless there is Settings.CheckpointSize to release.
const (
	minAge     = 5 * time.Second
	payback    = 2
	idleCredit = 8 << 20

	// congestedAt is the journal's size, as a multiple of what starts a checkpoint, at which writers
	// must wait for the running one.
	congestedAt = 3

	// maxDiscarded is the number of structures waiting to be dropped at which writers must wait too.
	maxDiscarded = 16 << 10

	// restAfter is the pause in writes and checkpoints after which the buffers of those are let go.
	restAfter = time.Second / 2

	minWorkSlice = 200 * time.Microsecond
)

// checkpoint is one that is being written.
type checkpoint struct {
	batch uint64
	// end is the journal's position after batch, once that is written.
	end          journal.Position
	index        uint64 // of a Member's last entry in it
	journalBytes int64  // that it releases
	garbage      []uint64
	snapshots    []snapshotRequest
	began        time.Time
	closing      bool
	handedOver   bool // its manifest is with the archiver
}

// rootNode is the top of the tree of chunks.
type rootNode struct {
	Chunk
	state State
}

func (r *rootNode) Encode(e *Encoder) { r.state.Encode(e) }

// garbageNode lists chunks to delete. It is stored so that a crash cannot make them leak.
type garbageNode struct {
	Chunk
	ids []uint64
}

func (g *garbageNode) Encode(e *Encoder) {
	for _, id := range g.ids {
		e.Uint(id)
	}
}

func decodeGarbage(list []byte) (ids []uint64) {
	for id, n := binary.Uvarint(list); n > 0; id, n = binary.Uvarint(list) {
		ids, list = append(ids, id), list[n:]
	}
	return ids
}

// RequestCheckpoint has a checkpoint begin as soon as none is running.
func (s *Store) RequestCheckpoint() { s.requested = true }

// Checkpoint commits what is open and returns once a checkpoint holds it. A Member must be Settled.
func (s *Store) Checkpoint() error { return s.checkpointNow(false) }

func (s *Store) checkpointNow(closing bool) error {
	s.Flush()
	if err := s.finishCheckpoint(); err != nil {
		return err
	}
	for s.Err() == nil && len(s.chunks.discarded) > 0 {
		s.Work(0)
	}
	if s.Err() == nil {
		s.beginCheckpoint()
		s.running.closing = closing
	}
	return s.finishCheckpoint()
}

// finishCheckpoint may return a *ShortageError, which leaves the checkpoint running.
func (s *Store) finishCheckpoint() error {
	for s.running != nil && s.Err() == nil {
		if !s.Work(0) && s.inFlight > 0 {
			if err := s.awaitArchiver(); err != nil {
				return err
			}
		}
	}
	return s.Err()
}

// Congested reports whether background work has fallen so far behind that writes should wait.
func (s *Store) Congested() bool {
	return s.waitsForCheckpoint() || len(s.open.buf) > maxOpenBatch || len(s.chunks.discarded) > maxDiscarded
}

// checkpointDue reports whether one should and can begin. One that has to wait for discarded structures
// limits the journal already, or writers that keep discarding would put it off for ever.
func (s *Store) checkpointDue() bool {
	switch {
	case s.running != nil:
	case !s.checkpointWanted():
		s.journalLimit = 0
	case len(s.chunks.discarded) == 0:
		return true
	case s.journalLimit == 0:
		s.limitJournal()
	}
	return false
}

func (s *Store) limitJournal() {
	s.journalLimit = s.journalBytes + (congestedAt-1)*max(s.settings.CheckpointSize, s.chunks.backlog.rewritten())
}

func (s *Store) checkpointWanted() bool {
	if s.chunks.wantsCheckpoint() || s.pressed() {
		return true
	}
	if s.requested || s.journalBytes == 0 {
		return s.requested
	}
	return s.chunks.backlog.paysBack(s.journalBytes, s.settings.CheckpointSize, time.Since(s.stats.LastCheckpoint))
}

// paysBack is the rule at the top of this file.
func (b backlog) paysBack(journalBytes, checkpointSize int64, age time.Duration) bool {
	added := journalBytes + b.expected
	gain := added + b.dropped + int64(age.Seconds()*idleCredit)
	return (added >= checkpointSize || age >= minAge) && gain >= payback*b.rewritten()
}

// beginCheckpoint needs the data to be exactly as after the last sealed batch, and nothing discarded.
func (s *Store) beginCheckpoint() {
	cs := &s.chunks
	cs.WillChange(&s.root)
	cs.WillChange(&s.garbage)
	s.garbage.ids = cs.freed
	s.running = &checkpoint{batch: s.sealed, end: s.end, garbage: cs.freed, began: time.Now(), journalBytes: s.journalBytes}
	if s.member != nil {
		s.running.index = s.member.applied
	}
	s.limitJournal()
	cs.freed, cs.borrowed, cs.backlog, s.requested = nil, nil, backlog{}, false
	cs.cache.checkpointBegan()
	cs.enlist(&s.garbage)
	cs.enlist(&s.root)
	cs.capture(&s.root)
	s.running.snapshots, s.snapshots = s.snapshots, nil
	for _, request := range s.running.snapshots {
		request.began()
	}
}

// Work does background work for about the given time, or at least a short slice of it, and reports whether
// more is ready. It must be called between commands, since it calls Chunks.ReuseRetired, and again
// whenever Options.Wake was.
func (s *Store) Work(slice time.Duration) bool {
	for len(s.archiver.results) > 0 {
		s.accept(<-s.archiver.results)
	}
	more := s.chunks.shrink(256)
	s.chunks.ReuseRetired()
	if s.running == nil && s.chunks.captured.spare != nil && min(time.Since(s.committedAt), time.Since(s.stats.LastCheckpoint)) > restAfter {
		s.chunks.rest()
	}
	if s.Err() != nil || s.running == nil && len(s.chunks.discarded) == 0 {
		return more
	}
	for start := time.Now(); s.dropNext() || s.advanceCheckpoint(); {
		if time.Since(start) > max(slice, minWorkSlice) {
			return true
		}
	}
	return more || s.running == nil && len(s.chunks.discarded) == 0 && s.journalLimit != 0 // the next Commit can begin the one that waited
}

func (s *Store) dropNext() bool {
	if !s.chunks.canDrop() {
		return false
	}
	if err := s.chunks.dropNext(); err != nil {
		s.options.Log.Warn().Err(err).Msg("some deleted data could not be read, and its space stays in use")
	}
	return true
}

// advanceCheckpoint takes the running checkpoint's next step, if it can.
func (s *Store) advanceCheckpoint() bool {
	cp, out := s.running, &s.chunks.captured
	switch {
	case cp == nil || cp.handedOver:
		return false
	case len(out.full) > 0:
		if s.inFlight >= parcelsInFlight {
			return false
		}
		s.handOver(archiveTask{parcel: out.full[0]})
		out.full[0], out.full = nil, out.full[1:]
	case s.chunks.captureNext():
	case out.open != nil:
		out.seal()
	case cp.end.Batch < cp.batch, s.inFlight > 0: // until its parcel is accepted, a patch needs a chunk that is garbage
		return false
	default:
		m := s.manifest
		m.Root, m.Garbage, m.NextChunk = s.root.id, s.garbage.id, s.chunks.nextID
		m.Journal, m.Closed = cp.end, cp.closing
		if s.member != nil {
			from, mark := s.member.Log.Checkpoint(cp.index)
			m.Journal, m.Group = from, &mark
		}
		s.handOver(archiveTask{manifest: m, garbage: s.chunks.reprieve(cp.garbage)})
		cp.handedOver = true
	}
	return true
}

func (s *Store) handOver(task archiveTask) {
	s.inFlight++
	s.archiver.tasks <- task
}

func (s *Store) accept(result archiveResult) {
	s.inFlight--
	switch {
	case result.err != nil:
		s.fail(result.err)
	case result.parcel != nil:
		s.stats.CheckpointBytes += int64(len(result.parcel.bytes))
		s.chunks.parcelWritten(result.parcel)
	default:
		s.manifest, s.garbage.ids = result.manifest, nil
		s.chunks.cache.checkpointEnded(s.manifest.NextChunk)
		s.journalBytes -= s.running.journalBytes
		s.stats.LastTook = time.Since(s.running.began)
		s.options.Log.Debug().Uint64("batch", s.running.batch).Dur("took", s.stats.LastTook).Msg("checkpoint")
		snapshots := s.running.snapshots
		s.running, s.journalLimit = nil, 0
		s.stats.Checkpoints++
		s.stats.LastCheckpoint = time.Now()
		for _, request := range snapshots {
			request.done(s.pin())
		}
	}
}

// Discarded is the number of structures that wait to be dropped in the background.
func (s *Store) Discarded() int { return len(s.chunks.discarded) }
