package streams

import "iter"

// Summary is what a stream remembers of the entries that it ever had.
type Summary struct {
	First, Last, MaxDeleted ID
	Added                   int64
}

// Idempotence is a stream's settings and counters for idempotent producers.
type Idempotence struct {
	Seconds, MaxSize  int64
	Added, Duplicates int64
}

// Producer is an idempotent producer. IIDs yields the Count of its iids that are remembered, from the
// oldest on, each with the ID of its entry.
type Producer struct {
	Name  []byte
	Count int
	IIDs  iter.Seq2[[]byte, ID]
}

// Summary returns the stream's summary.
func (s *Stream) Summary() Summary { return Summary{s.first, s.last, s.maxDeleted, s.added} }

// Idempotence returns the stream's settings and counters for idempotent producers.
func (s *Stream) Idempotence() Idempotence {
	m := &s.idempotence
	return Idempotence{m.seconds, m.maxSize, m.added, m.duplicates}
}

// Blocks divides the entries as Redis would into nodes. It yields how many there are in each, never 0.
func (s *Stream) Blocks() iter.Seq[int] {
	// A block also counts what was deleted from it. Mostly only the first has lost any, and then the log,
	// which may be on disk, need not be read.
	rest := 0
	for i := 1; i < s.blocks.len(); i++ {
		rest += s.blocks.counted(i)
	}
	whole := s.blocks.len() > 1 && s.After(s.blocks.end(0))+rest == s.Len()

	return func(yield func(int) bool) {
		for i, start, end := 0, 0, 0; start < s.Len(); i, start = i+1, end {
			if whole && i > 0 {
				end += s.blocks.counted(i)
			} else {
				end = s.After(s.blocks.end(i))
			}
			if end > start && !yield(end-start) {
				return
			}
		}
	}
}

// counted is the number of entries that block i ever had.
func (bs *blocks) counted(i int) int {
	if i == bs.len()-1 {
		return int(bs.open.entries)
	}
	return int(unpackBlock(bs.closed.At(i)).entries)
}

// Producers yields the producers that have an iid which is still remembered.
func (s *Stream) Producers(now int64) iter.Seq[Producer] {
	return func(yield func(Producer) bool) {
		w := s.idempotence.window
		for end := 0; w != nil && end < w.byProducer.Len(); {
			name := w.producerAt(end).producer
			start := w.byProducer.Rank(w.producerKey(receipt{producer: name, id: s.idempotence.oldest(now)}))
			if end = w.producerEnd(name); end > start && !yield(Producer{name, end - start, w.iids(start, end)}) {
				return
			}
		}
	}
}

func (w *window) iids(start, end int) iter.Seq2[[]byte, ID] {
	return func(yield func([]byte, ID) bool) {
		for position := start; position < end; position++ {
			if r := w.producerAt(position); !yield(r.iid, r.id) {
				return
			}
		}
	}
}

// AppendFields appends the entry's field names and values, in turns.
func (e Entry) AppendFields(fields [][]byte) [][]byte { return cutFields(fields, e[KeySize:]) }
