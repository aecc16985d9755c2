package table

import (
	"errors"
	"maps"
	"testing"

	"example.org/broker/storage"
)

// box is an object with a chunk of its own, so that it too is copied on write.
type box struct {
	storage.Chunk
	text string
}

type boxed struct{ *box }

func (b *box) Encode(e *storage.Encoder) { e.String(b.text) }

func (b boxed) Encode(e *storage.Encoder) { e.Child(b.box) }

func (b boxed) Drop(chunks *storage.Chunks) { chunks.Forget(b.box, 0) }

func decodeBox(_ uint8, d *storage.Decoder) Object {
	b := &box{}
	b.text = d.LoadChild(b).String()
	return boxed{b}
}

// fact is an entry as a value that can be compared.
type fact struct {
	kind     uint8
	deadline int64
	text     string
	isObject bool
}

func factOf(entry Entry) fact {
	f := fact{entry.Kind, entry.Deadline, string(entry.Value), entry.Object != nil}
	if f.isObject {
		f.text = entry.Object.(boxed).text
	}
	return f
}

func (f fact) entry() Entry {
	if f.isObject {
		return Entry{Kind: f.kind, Deadline: f.deadline, Object: boxed{&box{text: f.text}}}
	}
	return Entry{Kind: f.kind, Deadline: f.deadline, Value: []byte(f.text)}
}

// stored is a table in a real store. It journals nothing, so it recovers to its last checkpoint.
type stored struct {
	*Table
	t     *testing.T
	dir   string
	store *storage.Store
}

func newStored(t *testing.T) *stored {
	s := &stored{t: t, dir: t.TempDir()}
	s.open()
	t.Cleanup(func() { _ = s.store.Close() }) // a failure shows in what the test reads back
	return s
}

func (s *stored) open() {
	var err error
	if s.store, err = storage.Open(storage.Options{Dir: s.dir, JournalFileSize: 64 << 10}, storage.Settings{CheckpointSize: 1 << 30}); err != nil {
		s.t.Fatal(err)
	}
	s.Table = NewStamped(s.store.Chunks())
	if err := s.store.Recover(s); err != nil {
		s.t.Fatal(err)
	}
}

func (s *stored) Encode(e *storage.Encoder) { s.Table.Encode(e) }

func (s *stored) Decode(d *storage.Decoder) { s.Table = DecodeStamped(d, decodeBox) }

func (s *stored) Replay(*storage.Decoder) error { return nil }

// checkpointDuring calls change until a checkpoint that began before is complete.
func (s *stored) checkpointDuring(change func()) {
	s.store.RequestCheckpoint()
	for s.store.Commit(); s.store.Stats().Checkpointing; s.store.Work(0) {
		if err := s.store.Err(); err != nil {
			s.t.Fatal(err)
		}
		change()
	}
}

// crash reopens the store without a last checkpoint.
func (s *stored) crash() {
	s.store.Abandon(errors.New("crash"))
	_ = s.store.Close() // it repeats that error
	s.open()
}

// expect compares the table and all its sums with a model.
func (s *stored) expect(model map[string]fact) {
	s.t.Helper()
	got := map[string]fact{}
	for key, entry := range s.All {
		got[string(key)] = factOf(entry)
	}
	if !maps.Equal(got, model) || s.Len() != len(model) {
		s.t.Fatalf("the table has %d entries and says %d; they differ from the model's %d", len(got), s.Len(), len(model))
	}

	var withDeadline, total, earliest int64
	for _, f := range model {
		if f.deadline != 0 {
			withDeadline, total = withDeadline+1, total+f.deadline
			if earliest == 0 || f.deadline < earliest {
				earliest = f.deadline
			}
		}
	}
	if int64(s.WithDeadline()) != withDeadline || s.MeanDeadline() != total/max(withDeadline, 1) {
		s.t.Fatalf("%d deadlines with a mean of %d, want %d with a sum of %d", s.WithDeadline(), s.MeanDeadline(), withDeadline, total)
	}
	if next := s.NextDeadline(); earliest != 0 && (next == 0 || next > earliest) || s.Soonest().Deadline() != earliest {
		s.t.Fatalf("the next deadline is %d and the soonest %d, want %d", next, s.Soonest().Deadline(), earliest)
	}

	var live, weight int
	for ref := range s.Refs {
		r := ref.record()
		live += r.size()
		if r[0]&hasLongKey != 0 {
			weight += len(ref.Key())
		}
		if r[0]&hasObject != 0 {
			weight += ref.page.holder(r).weight
		}
	}
	if s.live != live || s.weight != weight {
		s.t.Fatalf("the books have %d bytes of records and %d outside, the pages %d and %d", s.live, s.weight, live, weight)
	}
}
