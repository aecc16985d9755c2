package streams

import "example.org/broker/storage/chain"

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

// Memory estimates the bytes that the stream takes without its groups: those that never leave memory,
// and those that belong to the cache.
func (s *Stream) Memory() (resident, cold int) {
	const stream, perChain, perElement = 200, 128, 6
	const inline = 512 // a chain that is this small is stored with its owner
	resident = stream
	count := func(c *chain.Chain) {
		size := c.Bytes() + perElement*c.Len()
		resident += perChain + min(size, inline)
		cold += max(size-inline, 0)
	}
	count(&s.log)
	if s.blocks.closed != nil {
		count(s.blocks.closed)
	}
	if w := s.idempotence.window; w != nil {
		count(&w.byName.Chain)
		count(&w.byProducer.Chain)
		count(&w.byAge.Chain)
	}
	if s.extras != nil {
		all, onDisk := s.extras.delayed.Memory()
		resident, cold = resident+all-onDisk, cold+onDisk
	}
	return resident, cold
}
