package streams

// Tracer hears of changes to a stream, each once it is made. Trims, and commands that only set a
// field, are plain from their records in the journal.
type Tracer interface {
	Added(id ID, fields [][]byte)
	Deleted(ID)
	// Remembered says that an entry has got an idempotent ID.
	Remembered(producer, iid []byte, id ID)
}

// SetTracer replaces the stream's tracer, which may be nil.
func (s *Stream) SetTracer(t Tracer) { s.extended().tracer = t }

// Tracer returns what SetTracer set.
func (s *Stream) Tracer() Tracer {
	if s.extras == nil {
		return nil
	}
	return s.extras.tracer
}

func (s *Stream) remember(r receipt, now int64) {
	s.idempotence.remember(s.chunks, r, now)
	if t := s.Tracer(); t != nil {
		t.Remembered(r.producer, r.iid, r.id)
	}
}
