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
	return &clone
}

// Memory estimates the bytes that the stream keeps in memory for good, without its groups. Entries and
// receipts belong to the cache, unless they are so few that they are stored with their owner.
func (s *Stream) Memory() int {
	const stream, chain, inline = 200, 128, 512
	size := stream + chain + min(s.log.Bytes(), inline)
	if s.blocks.closed != nil {
		size += chain
	}
	if w := s.idempotence.window; w != nil {
		size += 3 * (chain + min(w.byAge.Bytes(), inline))
	}
	return size
}
