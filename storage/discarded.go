package storage

// Discarded is the number of structures that wait to be dropped in the background.
func (s *Store) Discarded() int { return len(s.chunks.discarded) }
