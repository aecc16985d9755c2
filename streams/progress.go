package streams

// Unknown stands for a number of entries that cannot be told, because some were deleted.
const Unknown = -1

// Progress is how far a reader has come in a stream.
type Progress struct {
	// Last is the ID up to which it has read.
	Last ID
	// Read is how many of the entries ever added lie up to there, or Unknown.
	Read int64
}

// Advance moves a reader on to the next entry, which has this ID.
func (s *Stream) Advance(p *Progress, id ID) {
	switch {
	case p.Read != Unknown && !p.Last.Less(s.first) && !s.deletedFrom(p.Last):
		p.Read++
	case s.added > 0:
		p.Read = s.addedThrough(id)
	}
	p.Last = id
}

// Lag is the number of entries that a reader has yet to read. It is Unknown where it is so in Redis,
// which works it out from counters.
func (s *Stream) Lag(p Progress) int64 {
	switch {
	case s.added == 0 || s.Len() == 0:
		return 0
	case p.Last.Less(s.first) && s.maxDeleted.Less(s.first):
		return int64(s.Len())
	case p.Read == Unknown || s.deletedFrom(p.Last):
		if p.Read = s.addedThrough(p.Last); p.Read == Unknown {
			return Unknown
		}
	}
	if p.Read > s.added { // a client has set one of the two
		return int64(s.Len() - s.After(p.Last))
	}
	return s.added - p.Read
}

// deletedFrom reports whether an entry at or after id was deleted.
func (s *Stream) deletedFrom(id ID) bool { return !s.maxDeleted.IsZero() && !s.maxDeleted.Less(id) }

// addedThrough is how many of the entries ever added lie up to id, in a stream that is not empty. That
// is known only at the stream's ends.
func (s *Stream) addedThrough(id ID) int64 {
	gone := s.added - int64(s.Len())
	switch {
	case !id.IsZero() && id.Less(s.maxDeleted):
		return Unknown
	case id == s.last:
		return s.added
	case s.deletedFrom(s.first) || s.first.Less(id):
		return Unknown
	case id == s.first:
		return gone + 1
	}
	return gone
}
