package storage

import (
	"time"

	"example.org/broker/storage/journal"
)

// Handing a write to another goroutine costs more than it saves unless the write takes long. While a checkpoint
// has the disk any write may, and clients that do not depend on it should not wait.
const (
	slowWrite  = time.Millisecond
	largeBatch = 4 << 20
)

// maxGathered is the size from which a batch takes so long to write that the sync hardly adds to it.
const maxGathered = 1 << 20

// maxKeptBatch is the size of the largest buffer that is used again.
const maxKeptBatch = 16 << 20

// maxOpenBatch is the size at which writes should wait for the batch before.
const maxOpenBatch = 32 << 20

// written is the outcome of writing a batch.
type written struct {
	batch []byte
	end   journal.Position
	took  time.Duration
	err   error
}

// OpenBatch returns the batch that takes records now, and its number.
func (s *Store) OpenBatch() (uint64, *Encoder) { return s.sealed + 1, &s.open }

// Latest is the number of the last batch that has any records. Whatever is derived from the data now
// must not leave the process before Committed has reached it.
func (s *Store) Latest() uint64 {
	if len(s.open.buf) > 0 || s.awaited {
		return s.sealed + 1
	}
	return s.sealed
}

// Committed is the number of the last batch that is as durable as the settings ask.
func (s *Store) Committed() uint64 { return s.end.Batch }

// Gather reports whether to look for more input before Commit, and how long to wait for it.
//
// While each look brings more records, they might as well share one sync, so the batch stays open for as long as
// a few syncs take. And if writers are expected back from the last batch, they are worth a quarter of a sync:
// a pool of them would otherwise split into two halves, each of which waits for the other's sync too.
func (s *Store) Gather(writersExpected bool) (wait time.Duration, gathering bool) {
	size, before := len(s.open.buf), s.gathered
	if size == 0 || size >= maxGathered || s.sealed > s.Committed() {
		return 0, false
	}
	now := time.Now()
	if s.gathered = size; before == 0 {
		s.gatheringSince = now
	}
	if size > before && now.Sub(s.gatheringSince) < min(4*s.writeTime, slowWrite) {
		return 0, true
	}
	wait = s.committedAt.Add(s.writeTime / 4).Sub(now)
	return wait, writersExpected && wait > 0
}

// Collect takes the outcome of a write, if that has ended.
func (s *Store) Collect() {
	if len(s.written) > 0 {
		s.finishWrite(<-s.written)
	}
}

// Commit writes the open batch, which is whole or absent after a crash. On a fast disk it is committed
// on return. Otherwise Options.Wake is called when it is time to Collect or Commit again, and meanwhile
// records gather in the next batch.
func (s *Store) Commit() { s.CommitUnder(func(write func()) { write() }) }

// CommitUnder is Commit, but has a write that should be brief run by cover. If it stalls after all, cover may
// let another goroutine use the store until it has ended, just as during a write in the background.
func (s *Store) CommitUnder(cover func(write func())) {
	s.Collect()
	if s.sealed > s.Committed() || s.Err() != nil {
		return
	}
	var write func()
	if s.Latest() > s.sealed {
		write = s.seal()
	}
	if s.checkpointDue() {
		s.beginCheckpoint()
	}
	if write != nil {
		cover(write)
		s.Collect()
	}
}

// Flush returns once everything is committed, or the store has failed. A Member cannot know when that is,
// and returns at once.
func (s *Store) Flush() {
	for s.member == nil && s.Err() == nil && s.Latest() > s.Committed() {
		if s.sealed > s.Committed() {
			s.finishWrite(<-s.written)
		} else if write := s.seal(); write != nil {
			write()
		}
	}
}

// seal ends the open batch. It returns the write if that is for the caller to run, and else has begun it.
func (s *Store) seal() func() {
	if s.member != nil {
		s.member.seal()
		return nil
	}
	batch, durable := s.open.buf, s.settings.Sync == SyncAlways
	s.open.buf, s.spare, s.gathered = s.spare, nil, 0
	s.sealed++
	s.sealedBytes = journal.Footprint(len(batch), durable)
	s.journalBytes += s.sealedBytes

	s.background.Add(1)
	write := func() {
		defer s.background.Done()
		start := time.Now()
		err := s.journal.Write(batch, durable)
		s.written <- written{batch, s.journal.End(), time.Since(start), err}
	}
	if s.writeTime < slowWrite && len(batch) < largeBatch && s.inFlight == 0 {
		return write
	}
	s.background.Go(func() {
		write()
		s.options.Wake()
	})
	return nil
}

func (s *Store) finishWrite(w written) {
	if w.err != nil {
		s.fail(w.err)
		return
	}
	s.end, s.committedAt = w.end, time.Now()
	if s.running != nil && s.running.batch == w.end.Batch {
		s.running.end = w.end
	}
	s.writeTime += (min(w.took, 4*slowWrite) - s.writeTime) / 8
	s.stats.Batches++
	s.stats.WriteTime += w.took
	s.stats.WriteTimes.Record(w.took)
	if cap(w.batch) <= maxKeptBatch {
		s.spare = w.batch[:0]
	}
}

// syncEverySecond runs until stop is closed.
func (s *Store) syncEverySecond(stop <-chan struct{}) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-stop:
			return
		case <-ticker.C:
		}
		if !s.syncInBackground.Load() {
			continue
		}
		if err := s.journal.Sync(); err != nil {
			s.fail(err)
			s.options.Wake()
			return
		}
	}
}

// Synced is the number of the last batch that is on stable storage. Under SyncAlways it keeps up with
// Committed.
func (s *Store) Synced() uint64 {
	if s.member != nil {
		return s.Committed()
	}
	return s.journal.Synced()
}

// Sync puts the committed batches on stable storage in the background, whatever the policy, and then
// calls done from another goroutine. A failure stops the store.
func (s *Store) Sync(done func()) {
	s.background.Go(func() {
		s.fail(s.journal.Sync())
		done()
	})
}
