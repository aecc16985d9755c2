package storage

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
