package schedule

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nats-io/nuid"

	"example.org/broker/storage"
)

// stored is a schedule in a real store with a small cache.
type stored struct {
	testing.TB
	*Schedule
	dir   string
	store *storage.Store
}

func openStored(tb testing.TB) *stored {
	s := &stored{TB: tb, dir: tb.TempDir()}
	s.open()
	tb.Cleanup(func() { s.must(s.store.Close()) })
	return s
}

func (s *stored) open() {
	var err error
	s.store, err = storage.Open(storage.Options{Dir: s.dir, JournalFileSize: 64 << 10},
		storage.Settings{Sync: storage.SyncNever, CacheSize: 4 << 20, CheckpointSize: 1 << 30})
	s.must(err)
	s.Schedule = nil
	if s.must(s.store.Recover(s)); s.Schedule == nil {
		s.Schedule = New(s.store.Chunks())
	}
}

func (s *stored) reopen() {
	s.must(s.store.Checkpoint())
	s.must(s.store.Close())
	s.open()
}

func (s *stored) Decode(d *storage.Decoder)     { s.Schedule = Decode(d) }
func (s *stored) Replay(*storage.Decoder) error { return errors.New("nothing was recorded") }

func (s *stored) must(err error) {
	if s.Helper(); err != nil {
		s.Fatal(err)
	}
}

// wanted is an item of the model, whose body follows from its number.
type wanted struct {
	due    int64
	number int
	id     []byte
}

func (w wanted) body() []byte {
	return append(fmt.Append(nil, w.number), make([]byte, w.number*7919%4000)...)
}

func (s *stored) expect(got Item, want wanted) {
	if s.Helper(); got.Due != want.due || !bytes.Equal(got.ID, want.id) || !bytes.Equal(got.Body, want.body()) {
		s.Fatalf("got %.12q due at %d, want item %d due at %d", got.Body, got.Due, want.number, want.due)
	}
}

func TestScheduleBehavesLikeASortedSlice(t *testing.T) {
	for seed := range uint64(1) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			s, random := openStored(t), rand.New(rand.NewPCG(seed, 0))
			var want []wanted
			var gone [][]byte
			now, merged := int64(1), false
			for step := 0; step < 20_000 || len(want) > 0; step++ {
				switch roll := random.IntN(100); {
				case step < 20_000 && (roll < 85 || len(want) == 0):
					w := wanted{due: now + random.Int64N(5000), number: step}
					if random.IntN(10) > 0 {
						w.id = []byte(nuid.Next())
					}
					s.Add(w.due, w.id, w.body()[:1], w.body()[1:])
					i, _ := slices.BinarySearchFunc(want, w.due+1, func(w wanted, due int64) int { return int(w.due - due) })
					want = slices.Insert(want, i, w)
				case roll < 95:
					if s.Next() != want[0].due {
						t.Fatalf("the next is due at %d, want %d", s.Next(), want[0].due)
					}
					s.expect(s.Pop(), want[0])
					now, gone, want = want[0].due, append(gone, want[0].id), want[1:]
				case roll < 99:
					i := random.IntN(len(want))
					if s.Cancel(want[i].id) != (want[i].id != nil) {
						t.Fatalf("Cancel is wrong about item %d", want[i].number)
					} else if want[i].id != nil {
						gone, want = append(gone, want[i].id), slices.Delete(want, i, i+1)
					}
				case len(gone) > 0 && s.Cancel(gone[random.IntN(len(gone))]):
					t.Fatal("an item was cancelled after it had gone")
				}
				if merged = merged || len(s.merges) > 0; step%6001 == 6000 {
					s.reopen()
					s.expectAll(want)
				}
				if s.Len() != len(want) || s.ids.Len() > 3*len(want)+1000 {
					t.Fatalf("%d items with %d IDs, want %d", s.Len(), s.ids.Len(), len(want))
				}
			}
			if !merged {
				t.Error("no runs were merged")
			}
			if s.must(s.store.Checkpoint()); s.store.Stats().CacheBytes != 0 {
				t.Errorf("an empty schedule has %d bytes in the cache", s.store.Stats().CacheBytes)
			}
		})
	}
}

// expectAll reads a clone in pages.
func (s *stored) expectAll(want []wanted) {
	const page = 3000
	clone := s.Clone()
	defer clone.Drop(s.store.Chunks())
	var from Place
	for chunk := range slices.Chunk(want, page) {
		read := 0
		for item := range clone.From(from) {
			if from = item.Place; read == len(chunk) {
				break
			}
			s.expect(item, chunk[read])
			read++
		}
		if read != len(chunk) {
			s.Fatalf("a page has %d items, want %d", read, len(chunk))
		}
	}
}

// In a single chain, each of these checkpoints would write nearly all that came before it again.
func TestScatteredItemsAreWrittenOnlyAFewTimes(t *testing.T) {
	const checkpoints, items, size = 20, 10_000, 200
	s, random, body := openStored(t), rand.New(rand.NewPCG(1, 0)), make([]byte, size)
	for range checkpoints {
		for range items {
			s.Add(1+random.Int64N(1e9), []byte(nuid.Next()), body)
		}
		s.must(s.store.Checkpoint())
	}
	all, _ := s.Memory()
	if written := s.store.Stats().CheckpointBytes; written > 3*int64(all) || len(s.runs) > 2*fanIn {
		t.Errorf("%d bytes were written for %d, in %d runs", written, all, len(s.runs))
	}
}

func BenchmarkAddInRandomOrder(b *testing.B) {
	s, body := openStored(b), make([]byte, 100)
	for n := 0; b.Loop(); n++ {
		if s.Add(1+rand.Int64N(1e9), []byte(nuid.Next()), body); n%100_000 == 0 {
			s.must(s.store.Checkpoint())
		}
	}
}
