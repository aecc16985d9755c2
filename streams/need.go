package streams

// These methods load what a command is going to use, before it changes anything. See keyspace.Call.Try.

// Warm has the ends of the log read ahead.
func (s *Stream) Warm() { s.log.Warm() }

// Need loads up to count entries after an ID.
func (s *Stream) Need(after ID, count int) {
	if !s.log.InMemory() {
		s.log.Need(s.After(after), count)
	}
}

// NeedEach loads the entries with these IDs.
func (s *Stream) NeedEach(ids ...ID) {
	if !s.log.InMemory() {
		for _, id := range ids {
			s.search(id)
		}
	}
}

// needToDelete loads the entries with these IDs, their neighbours and their blocks.
func (s *Stream) needToDelete(ids []ID) {
	if s.log.InMemory() && s.blocks.inMemory() {
		return
	}
	for _, id := range ids {
		if position, entry := s.search(id); entry != nil {
			s.log.Need(position-1, 3)
			s.blocks.need(id)
		}
	}
}

// needAfterAdd loads the entries and the block at which the trim will cut, once one more is added.
func (t *trim) needAfterAdd(s *Stream) {
	var last int // the position of the last entry to go
	switch {
	case t.byLength && int64(s.Len()) >= max(t.maxLen, 1):
		last = s.Len() - int(max(t.maxLen, 1))
	case t.byID && s.first.Less(t.minID) && s.Len() > 0:
		last = s.After(t.minID.Prev()) - 1
	default:
		return
	}
	if s.log.Need(last, 2); !s.blocks.inMemory() {
		s.blocks.need(s.at(last).ID())
	}
}

func (bs *blocks) inMemory() bool { return bs.closed == nil || bs.closed.InMemory() }

// need loads the block that an ID falls into, and its neighbours.
func (bs *blocks) need(id ID) {
	if !bs.inMemory() {
		bs.closed.Need(bs.holding(id)-1, 3)
	}
}
