package queue

// Tracer hears of elements that enter or leave a list, which had the given length before.
type Tracer interface {
	Inserted(position, length int, element []byte)
	Deleted(position, count, length int)
}

// Traceable is the object of a list.
type Traceable interface {
	// SetTracer replaces the list's tracer, which may be nil.
	SetTracer(Tracer)
	Tracer() Tracer
}

func (l *list) SetTracer(t Tracer) { l.tracer = t }

func (l *list) Tracer() Tracer { return l.tracer }

// Insert and Delete stand in front of the chain's, so that no change gets past the tracer. Only LSET does.

func (l *list) Insert(i int, element []byte) {
	if l.Chain.Insert(i, element); l.tracer != nil {
		l.tracer.Inserted(i, l.Len()-1, element)
	}
}

func (l *list) Delete(i, count int) {
	if l.Chain.Delete(i, count); l.tracer != nil {
		l.tracer.Deleted(i, count, l.Len()+count)
	}
}
