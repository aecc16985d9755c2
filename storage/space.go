package storage

import (
	"cmp"
	"errors"
	"sync/atomic"
	"time"

	"example.org/broker/internal/host"
	"example.org/broker/storage/journal"
)

// What is not yet in a checkpoint takes room twice: in the journal, and then as chunks. So it may come to a
// quarter of the spare room, and so may a single write. At half of that a checkpoint begins.
const debtShare = 4

// journalMargin is the end of a journal that cannot grow, which is kept for what timers record.
const journalMargin = 256 << 10

// Space describes the room that a store has, for an operator.
type Space struct {
	// Short names the resource for want of which nothing may be added, or is empty.
	Short string
	// Stuck says that a checkpoint waits for room, and none is on its way.
	Stuck bool

	Capacity, Free, Reserve, Ballast, Inodes int64
	// Stored is the size of Badger's files. Dead is the part that has yet to come back.
	Stored, Dead int64
	// Reclaimed has come back since the start, for which Moved had to be written again.
	Reclaimed, Moved int64
	Files, MaxFiles  int64
}

// Space returns the figures of the last look at the disk. Those of the filesystem need Options.Resident.
func (s *Store) Space() Space {
	r, l := s.db.room, &s.db.ledger
	o := r.outlook.Load()
	return Space{
		Short: o.short, Stuck: o.stuck,
		Capacity: o.Capacity, Free: o.Free, Reserve: o.reserve, Ballast: o.ballast, Inodes: o.Inodes,
		Stored: r.logBytes.Load() + r.treeBytes.Load(), Dead: l.dead.Load(), Reclaimed: l.reclaimed.Load(), Moved: l.moved.Load(),
		Files: r.files(), MaxFiles: maxFiles(host.FileLimit()),
	}
}

// FilesForClients is how many connections the process can have without starving the store, now or when
// it has grown.
func (s *Store) FilesForClients() int64 {
	limit := host.FileLimit()
	return limit - host.FileReserve(limit) - s.db.room.filesClaimed(limit)
}

// Ample reports whether any write of the size may run, as is usual. If not, CanAdd and CanRecord tell more.
func (s *Store) Ample(size int) bool {
	return int64(size) < s.db.room.outlook.Load().ample && !s.journal.Starving()
}

// CanAdd returns the resource that is too short for a write that adds so many bytes, or "" if it may run.
func (s *Store) CanAdd(size int) (short string) {
	return cmp.Or(s.db.room.outlook.Load().short, s.CanRecord(size))
}

// CanRecord is CanAdd for a write that takes data away, or only changes it. The write may still have to
// wait while the store is Congested.
func (s *Store) CanRecord(size int) (short string) {
	o := s.db.room.outlook.Load()
	if holds, soon := s.journalHolds(size); int64(size) <= o.spare/debtShare && (holds || soon) {
		return ""
	}
	return cmp.Or(o.short, diskSpace)
}

// journalHolds reports whether the journal has room for so many more bytes, and if not, whether it is
// about to get a file back.
func (s *Store) journalHolds(size int) (holds, soon bool) {
	ration, starved := s.journal.Starved()
	if !starved {
		return true, false
	}
	needed := int64(len(s.open.buf) + size)
	needed += needed/16 + min(journalMargin, s.manifest.JournalFileSize/4) // a sector has a header
	if needed <= ration.Left-s.writingBytes() {
		return true, false
	}
	return false, ration.Released || s.shouldRelease(ration) && !s.db.room.outlook.Load().stuck
}

func (s *Store) shouldRelease(ration journal.Ration) bool {
	return ration.Releasable && s.journalBytes > 0
}

// writingBytes is the size of the batch that is being written in the background, if any.
func (s *Store) writingBytes() int64 {
	if s.sealed == s.Committed() {
		return 0
	}
	return s.sealedBytes
}

// debt is about what the next checkpoint will store, at most.
func (s *Store) debt() int64 {
	cs := &s.chunks
	return max(s.journalBytes+int64(len(s.open.buf))+cs.backlog.pinned+cs.backlog.expected, cs.cache.changed+cs.cache.storing) + cs.backlog.changed
}

// Expect announces that a write is about to make much more data than its record has.
func (s *Store) Expect(bytes int) { s.chunks.backlog.expected += int64(bytes) }

// pressed reports whether a checkpoint should begin now, because a later one might not fit.
func (s *Store) pressed() bool {
	ration, _ := s.journal.Starved()
	return s.debt() > s.db.room.outlook.Load().spare/debtShare/2 || s.shouldRelease(ration)
}

// waitsForCheckpoint reports whether writes should. They do not wait for one that is stuck: they are few
// then, and may be what frees the room.
func (s *Store) waitsForCheckpoint() bool {
	o := s.db.room.outlook.Load()
	if s.journal.Starving() {
		if _, fileIsComing := s.journalHolds(0); fileIsComing {
			return true
		}
	}
	return !o.stuck && (s.journalLimit != 0 && s.journalBytes > s.journalLimit || s.chunks.wantsPause() || s.debt() > o.spare/debtShare)
}

// awaitArchiver accepts its next result, unless it is stuck.
func (s *Store) awaitArchiver() error {
	for s.Err() == nil { // after its failure the archiver answers no more tasks
		select {
		case result := <-s.archiver.results:
			s.accept(result)
			return nil
		case <-time.After(lookInterval):
		}
		if o := s.db.room.outlook.Load(); o.stuck {
			return s.db.room.shortOf(o.short)
		}
	}
	return s.Err()
}

// lastCheckpoint is the checkpoint of Close. If it does not fit, the journal keeps what it has.
func (s *Store) lastCheckpoint(closing bool) (complete bool) {
	err := s.checkpointNow(closing)
	if s.Err() != nil || !IsShortage(err) {
		s.fail(err)
		return err == nil
	}
	s.options.Log.Warn().Err(err).Msg("stopping without a checkpoint: the next start replays the journal")
	s.fail(s.journal.Sync())
	return false
}

// journalRoom is the journal's share of the present room.
type journalRoom struct{ atomic.Pointer[room] }

// Claim implements journal.Room.
func (j *journalRoom) Claim(bytes int64, urgent bool) error {
	r := j.Load()
	if urgent {
		return r.claim(bytes)
	}
	_, err := r.look(bytes + r.forJournal())
	return err
}

// Tight implements journal.Room.
func (j *journalRoom) Tight() bool { return j.Load().outlook.Load().tight }

// Patience implements journal.Room. Replies wait with the batch, so in the end a restart serves better.
func (j *journalRoom) Patience() time.Duration {
	if j.Load().resident.Load() {
		return 30 * time.Second
	}
	return time.Second
}

// errLeft is how the archiver ends when the store closes while it waits for room.
var errLeft = errors.New("the store is closing")
