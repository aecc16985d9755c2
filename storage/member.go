package storage

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"time"

	"example.org/broker/storage/journal"
	"example.org/broker/storage/raftlog"
)

// Member is a store as part of a replicated group. Its journal then belongs to Raft: the store hands a
// sealed batch to Propose instead of writing it, and hears from Apply what the group has committed.
// Batches keep their own numbers, which only tell when output may leave.
//
// One batch at a time is on its way. It may have no records, if somebody waits for it all the same.
type Member struct {
	// Log is the journal.
	Log *raftlog.Log
	// Propose begins to commit a batch. Its bytes are the callee's.
	Propose func(batch []byte)

	store    *Store
	applied  uint64 // the last entry that the data reflects, but for a leader's uncommitted batches
	leading  bool
	proposed int // the size of the batch that is on its way
	sealedAt time.Time
}

// Member returns nil unless Options.Member was set.
func (s *Store) Member() *Member { return s.member }

// checkMembership refuses to let a group's data go its own way.
func (s *Store) checkMembership() error {
	m := &s.manifest
	switch {
	case m.Group == nil || s.options.Member:
	case m.Group.Group != "" || m.Group.Refill:
		return fmt.Errorf("%s belongs to a member of a group: give --node and --peers, or make a single node's copy with broker repair", s.options.Dir)
	default: // it waited for a group in vain, and its journal has at most a vote
		m.Group, m.Closed = nil, true
	}
	return nil
}

// readLog recovers a member's journal. Nothing is replayed before the group says that it is committed.
func (s *Store) readLog() (end journal.Position, err error) {
	m := &s.manifest
	s.member = &Member{store: s, applied: m.Group.Index}
	s.member.Log, end, err = raftlog.Read(s.journalDir(), m.Journal, *m.Group)
	return end, err
}

// becomeMember follows the recovery of a single node's directory, or of a new one.
func (s *Store) becomeMember() error {
	if err := s.Checkpoint(); err != nil {
		return err
	}
	m := &s.manifest
	m.Group = &raftlog.Mark{Self: 1 + rand.Uint64N(1<<62), Refill: s.options.Refill}
	s.member = &Member{store: s, Log: raftlog.New(s.journalDir(), m.Journal, *m.Group)}
	return m.write(s.options.FS, filepath.Join(s.options.Dir, manifestName))
}

// Applied is the index of the last committed entry that the data reflects.
func (m *Member) Applied() uint64 { return m.applied }

// Lead says whether the store's own batches are the group's next entries. It begins only when Settled.
func (m *Member) Lead(leading bool) { m.leading = leading }

// Await has the open batch proposed even if it stays empty.
func (m *Member) Await() { m.store.awaited = true }

// Settled reports whether no batch is open or on its way.
func (m *Member) Settled() bool { return m.store.Latest() == m.store.Committed() }

// Ahead reports whether the data has changes that are not committed.
func (m *Member) Ahead() bool { return len(m.store.open.buf) > 0 || m.proposed > 0 }

func (m *Member) seal() {
	s := m.store
	batch := s.open.buf
	if s.open.buf = nil; cap(batch) <= largeBatch {
		s.open.buf, batch = batch[:0], bytes.Clone(batch)
	}
	s.sealed++
	s.awaited, s.gathered = false, 0
	m.proposed, m.sealedAt = len(batch), time.Now()
	m.count(batch)
	m.Propose(batch)
}

func (m *Member) count(batch []byte) {
	if len(batch) > 0 {
		m.store.journalBytes += journal.Footprint(len(batch), true)
	}
}

// Apply takes the next committed entry, with its batch if it has one. A leader has run that batch already.
// A failure to replay it stops the store.
func (m *Member) Apply(index uint64, batch []byte) {
	m.applied = index
	switch {
	case len(batch) == 0:
	case m.leading:
		m.Confirm()
	default:
		m.count(batch)
		m.store.fail(m.replay(batch))
	}
}

func (m *Member) replay(batch []byte) (err error) {
	defer CatchDamage(&err)
	return m.store.root.state.Replay(&Decoder{buf: batch, chunks: &m.store.chunks})
}

// Confirm commits the batch that is on its way. Apply does so for one with records.
func (m *Member) Confirm() {
	s := m.store
	if cp := s.running; cp != nil && cp.batch == s.sealed && m.proposed > 0 {
		cp.index = m.applied
	}
	m.proposed = 0
	s.finishWrite(written{end: journal.Position{Batch: s.sealed}, took: time.Since(m.sealedAt)})
}

// GiveUp forgets the batches that are not committed, whose numbers then count as if they were. If they had
// records, the data goes back to the last checkpoint, and the entries since must be applied again.
func (m *Member) GiveUp() {
	s, ahead := m.store, m.Ahead()
	if ahead {
		m.abortCheckpoint()
	}
	s.sealed = s.Latest()
	s.open.buf, s.awaited, s.gathered, m.proposed = nil, false, 0, 0
	if s.end.Batch = s.sealed; s.running != nil {
		s.running.end = s.end
	}
	if ahead && s.Err() == nil {
		s.fail(m.rewind())
	}
}

func (m *Member) rewind() (err error) {
	defer CatchDamage(&err)
	s := m.store
	s.restart()
	m.applied = s.manifest.Group.Index
	return nil
}

// abortCheckpoint stops the archiver. A checkpoint whose manifest it already has is committed, and completes.
func (m *Member) abortCheckpoint() {
	s := m.store
	if s.stopArchiver(); s.running != nil {
		s.snapshots = append(s.snapshots, s.running.snapshots...)
		s.running, s.requested = nil, s.requested || len(s.snapshots) > 0
	}
}

// Install puts the store at a mark in a group's history: with the data of a directory from Receive, or else
// with the data that it has. The store must be Settled, and the log's last record must have no entries.
// A failure stops the store.
func (m *Member) Install(dir string, mark raftlog.Mark) {
	s := m.store
	s.fail(s.finishCheckpoint())
	if s.Err() != nil {
		return
	}
	next := s.manifest
	next.Journal, mark = m.Log.Reset(mark)
	next.Group, m.applied = &mark, mark.Index
	if dir != "" {
		s.fail(s.adopt(dir, next))
		return
	}
	s.manifest = next
	s.fail(next.write(s.options.FS, filepath.Join(s.options.Dir, manifestName)))
}

// Mark returns where in its group's history a member's snapshot stands.
func (sn *Snapshot) Mark() raftlog.Mark { return *sn.manifest.Group }
