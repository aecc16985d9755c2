package streams

import (
	"example.org/broker/storage"
	"example.org/broker/storage/chain"
)

// Memory estimates the bytes that the stream takes without its groups: those that never leave memory,
// and those that belong to the cache.
func (s *Stream) Memory() (resident, cold int) {
	const stream, perChain, perElement = 200, 128, 6
	resident = stream
	count := func(c *chain.Chain, inlined int) {
		size := c.Bytes() + perElement*c.Len()
		resident += perChain + min(size, inlined)
		cold += max(size-inlined, 0)
	}
	count(&s.log, chain.InlineBytes)
	if s.blocks.closed != nil {
		count(s.blocks.closed, storage.KeySized)
	}
	if w := s.idempotence.window; w != nil {
		count(&w.byName.Chain, chain.InlineBytes)
		count(&w.byProducer.Chain, chain.InlineBytes)
		count(&w.byAge.Chain, chain.InlineBytes)
	}
	if s.extras != nil {
		all, onDisk := s.extras.delayed.Memory()
		resident, cold = resident+all-onDisk, cold+onDisk
	}
	return resident, cold
}
