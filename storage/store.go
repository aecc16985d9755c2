// Package storage keeps the data on disk.
package storage

// Store is a data directory.
type Store struct {
	chunks Chunks
	open   Encoder
	sealed uint64
}

const checksumSize, parcelsInFlight = 4, 2

// Chunks returns the bookkeeping that data structures need in order to be checkpointed.
func (s *Store) Chunks() *Chunks { return &s.chunks }

// OpenBatch returns the batch that takes records now, and its number.
func (s *Store) OpenBatch() (uint64, *Encoder) { return s.sealed + 1, &s.open }
