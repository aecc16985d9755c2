package streams

// Copy returns a stream like this one that shares nothing with it, and has no groups yet.
func (s *Stream) Copy() *Stream {
	clone := *s
	clone.Groups = nil
	clone.log = s.log.Clone()
	if s.blocks.closed != nil {
		clone.blocks.closed = new(s.blocks.closed.Clone())
	}
	if w := s.idempotence.window; w != nil {
		clone.idempotence.window = &window{byName: w.byName.Clone(), byProducer: w.byProducer.Clone(), byAge: w.byAge.Clone()}
	}
	if x := s.extras; x != nil {
		clone.extras = &extras{delayed: x.delayed.Clone(), deadLetters: x.deadLetters}
	}
	return &clone
}
