package storage

// Reload writes a checkpoint, and has the state decode it in place of all that it holds. It must be
// called between transactions. A failure stops the store, since the state may be half replaced.
func (s *Store) Reload() (err error) {
	if err := s.Checkpoint(); err != nil {
		return err
	}
	defer func() { s.fail(err) }()
	defer CatchDamage(&err)

	// The old nodes are not dropped, because the new ones take over their chunks.
	old := s.chunks.cache
	s.chunks.cache = cache{budget: old.budget, writtenBelow: old.writtenBelow}
	s.root.state.Decode(s.chunks.Load(&s.root))
	return nil
}
