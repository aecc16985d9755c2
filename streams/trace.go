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
func (s *Stream) SetTracer(t Tracer) { s.tracer = t }

// Tracer returns what SetTracer set.
func (s *Stream) Tracer() Tracer { return s.tracer }

func (s *Stream) remember(r receipt, now int64) {
	s.idempotence.remember(s.chunks, r, now)
	if s.tracer != nil {
		s.tracer.Remembered(r.producer, r.iid, r.id)
	}
}
