package dictionary

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.org/broker/keyspace"
	"example.org/broker/storage"
)

type modelItem struct {
	name, value string
	deadline    int64
}

// model is a dictionary written the obvious way.
type model struct {
	items  []modelItem
	sorted bool
}

func (m *model) index(name string) int {
	return slices.IndexFunc(m.items, func(item modelItem) bool { return item.name == name })
}

func (m *model) put(item modelItem) (added bool) {
	if i := m.index(item.name); i >= 0 {
		m.items[i] = item
		return false
	}
	n, err := strconv.Atoi(item.name)
	at := len(m.items)
	for m.sorted = m.sorted && err == nil; m.sorted && at > 0; at-- {
		if before, _ := strconv.Atoi(m.items[at-1].name); before < n {
			break
		}
	}
	m.items = slices.Insert(m.items, at, item)
	return true
}

func (m *model) delete(name string) bool {
	i := m.index(name)
	if i >= 0 {
		m.items = slices.Delete(m.items, i, i+1)
	}
	return i >= 0
}

// subject is a store that holds one dictionary, beside its model. It has no journal, so a crash takes
// it back to the moment at which its last checkpoint began.
type subject struct {
	*testing.T
	*rand.Rand
	dir   string
	store *storage.Store
	kind  keyspace.Kind
	scale int

	dict                Dict
	model, checkpointed model
}

func (s *subject) Encode(e *storage.Encoder) {
	s.checkpointed = model{slices.Clone(s.model.items), s.model.sorted}
	if e.Bytes(s.dict.entry.Value); s.dict.entry.Object != nil {
		s.dict.entry.Object.Encode(e)
	}
}

func (s *subject) Decode(d *storage.Decoder) {
	s.model = s.checkpointed
	if s.dict.entry.Value = bytes.Clone(d.Bytes()); d.More() {
		s.dict.entry.Object = decode(d)
	}
}

func (s *subject) Replay(*storage.Decoder) error { return nil }

func (s *subject) open() {
	var err error
	s.store, err = storage.Open(storage.Options{Dir: s.dir, JournalFileSize: 64 << 10}, storage.Settings{CheckpointSize: 1 << 30})
	if err == nil {
		s.dict = Detached(s.store.Chunks(), s.kind)
		err = s.store.Recover(s)
	}
	if err != nil {
		s.Fatal(err)
	}
}

func (s *subject) crash() {
	s.store.Abandon(errors.New("crash"))
	_ = s.store.Close()
}

// change makes one random change. Only the larger hashes get deadlines, and only the largest long values.
func (s *subject) change(deleteChance int) {
	item := modelItem{name: strconv.Itoa(s.IntN(s.scale) - s.scale/2)}
	if s.kind == keyspace.Hash {
		item.value = strings.Repeat("v", s.IntN(3)*s.IntN(80))
	}
	if s.kind == keyspace.Hash && s.scale > 10 {
		item.deadline = s.Int64N(2) * s.Int64N(1000)
		if s.scale > 20 && s.IntN(20) == 0 {
			item.value = strings.Repeat(item.name, s.IntN(1+s.IntN(2)*partSize/2)+1000)
		}
	}
	name, held := []byte(item.name), s.dict.entry.Object
	var got, want bool
	switch i := s.model.index(item.name); {
	case s.IntN(100) < deleteChance:
		got, want = s.dict.Delete(name), s.model.delete(item.name)
	case i >= 0 && item.deadline%2 == 1:
		s.dict.SetDeadline(name, item.deadline-1)
		s.model.items[i].deadline = item.deadline - 1
	default:
		got, want = s.dict.Put(name, []byte(item.value), item.deadline), s.model.put(item)
	}
	if got != want {
		s.Fatalf("a change to %s reported %t", name, got)
	}
	if held != nil && held != s.dict.entry.Object {
		held.Drop(s.store.Chunks())
	}
}

// changeDuringCheckpoint makes the checkpoint capture some chunks early, and others just in time.
func (s *subject) changeDuringCheckpoint(deleteChance int) {
	_, batch := s.store.OpenBatch()
	batch.Count(0)
	s.store.Flush()
	before := s.store.Stats().Checkpoints
	s.store.RequestCheckpoint()
	for changes := 0; s.store.Stats().Checkpoints == before; s.store.Work(0) {
		for range min(20, s.scale-changes) {
			s.change(deleteChance)
			changes++
		}
		s.store.Commit()
	}
}

func (s *subject) expire(now int64) {
	for due := s.dict.Due(); due != 0 && due < now; due = s.dict.Due() {
		for _, name := range s.dict.Overdue(now) {
			s.dict.Delete(name)
		}
	}
	s.model.items = slices.DeleteFunc(s.model.items, func(item modelItem) bool { return item.deadline != 0 && item.deadline < now })
}

func (s *subject) check() {
	var got []modelItem
	for cursor, first := uint64(0), true; first || cursor != 0; first = false {
		cursor = s.dict.Scan(cursor, 50, func(name, value []byte, deadline int64) {
			got = append(got, modelItem{string(name), string(value), deadline})
		})
	}
	want := slices.Clone(s.model.items)
	if s.scale > MaxOrdered {
		byName := func(a, b modelItem) int { return strings.Compare(a.name, b.name) }
		slices.SortFunc(got, byName)
		slices.SortFunc(want, byName)
	}
	if !slices.Equal(got, want) || s.dict.Len() != len(want) {
		s.Fatalf("%d items, counted as %d, differ from the model's %d", len(got), s.dict.Len(), len(want))
	}
	for _, item := range want {
		if value, deadline, _ := s.dict.Get([]byte(item.name)); string(value) != item.value || deadline != item.deadline {
			s.Fatalf("%s has %d bytes and the deadline %d", item.name, len(value), deadline)
		}
	}
}

func TestEveryFormMatchesTheModelAcrossCheckpoints(t *testing.T) {
	for _, kind := range []keyspace.Kind{keyspace.Hash, keyspace.Set} {
		for _, scale := range []int{6, 12, 20, 120, MaxOrdered, 1200} {
			t.Run(fmt.Sprintf("kind=%d,scale=%d", kind, scale), func(t *testing.T) {
				s := &subject{T: t, Rand: rand.New(rand.NewPCG(1, uint64(scale))), dir: t.TempDir(), kind: kind, scale: scale}
				s.model.sorted = kind == keyspace.Set
				s.open()
				defer func() { s.crash() }()
				for round, deleteChance := range []int{5, 30, 95, 95, 5, 50} {
					for range scale {
						s.change(deleteChance)
					}
					s.expire(int64(round) * 50)
					s.changeDuringCheckpoint(deleteChance)
					s.check()
					if round%2 == 1 {
						s.crash()
						s.open()
						s.check()
					}
				}
			})
		}
	}
}

func numbers(count int) Dict {
	d := Detached(new(storage.Chunks), keyspace.Set)
	for n := range count {
		d.Add(strconv.AppendInt(nil, int64(n), 10))
	}
	return d
}

func TestADrawHasItsSizeAndFavoursNobody(t *testing.T) {
	for _, size := range []int{20, 200, 700} {
		d := numbers(size)
		for _, draw := range []Draw{1, Draw(size / 10), Draw(size / 2), -5, -50} {
			const expected = 100 // ±10, so the bounds below are never met by chance
			hits, want := map[string]int{}, int(max(draw, -draw))
			for range expected * size / want {
				var names []string
				d.Draw(draw, func(item keyspace.Item) bool {
					names = append(names, string(item.Member))
					hits[string(item.Member)]++
					return true
				})
				if slices.Sort(names); len(names) != want || draw > 0 && len(slices.Compact(names)) != want {
					t.Fatalf("a draw of %d from %d gave %q", draw, size, names)
				}
			}
			for item := range d.All {
				if n := hits[string(item.Member)]; n < expected/3 || n > expected*2 {
					t.Errorf("draws of %d from %d gave %s %d times", draw, size, item.Member, n)
				}
			}
		}
	}
}

func TestOverdueDoesBoundedWork(t *testing.T) {
	d := numbers(20_000)
	for n := range d.Len() {
		d.SetDeadline(strconv.AppendInt(nil, int64(n), 10), 1)
	}
	if n := len(d.Overdue(2)); n == 0 || n > 500 {
		t.Errorf("one call found %d of %d overdue names", n, d.Len())
	}
}

func TestLookupsAndOverwritesAllocateNothing(t *testing.T) {
	for _, size := range []int{20, 200, 700} {
		d := numbers(size)
		allocations := testing.AllocsPerRun(100, func() {
			var digits [20]byte
			d.Put([]byte("7"), strconv.AppendInt(digits[:0], 12345, 10), 0)
			d.Get([]byte("8"))
			d.Random()
		})
		if allocations > 0 {
			t.Errorf("%v allocations among %d items", allocations, size)
		}
	}
}

func TestFillNoticesARepeatInEveryForm(t *testing.T) {
	for _, size := range []int{20, 200, 700} {
		from, f := numbers(size), NewFiller(Detached(new(storage.Chunks), keyspace.Set))
		from.All(f.Add)
		f.Add(keyspace.Item{Member: []byte("7")})
		if _, distinct := f.Finish(); distinct {
			t.Errorf("a repeat among %d items went unnoticed", size)
		}
	}
}
