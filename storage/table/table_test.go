package table

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

// trial changes a table and a map alike.
type trial struct {
	*stored
	*rand.Rand
	model  map[string]fact
	stamps map[string]uint32
	keys   int // that it chooses from
}

func newTrial(t *testing.T, seed uint64, keys int) *trial {
	return &trial{newStored(t), rand.New(rand.NewPCG(seed, 0)), map[string]fact{}, map[string]uint32{}, keys}
}

func keyFor(n int) string {
	switch {
	case n == 0:
		return ""
	case n%23 == 0:
		return fmt.Sprintf("%0*d", maxPackedKey-1+n%4, n)
	}
	return fmt.Sprint("key:", n)
}

func (tr *trial) fact() fact {
	size := []int{0, 4, 4, 4, tr.IntN(40), tr.IntN(40), tr.IntN(200)}[tr.IntN(7)]
	if tr.IntN(100) == 0 {
		size = MaxValue
	}
	f := fact{kind: uint8(tr.IntN(2) * 15), text: strings.Repeat(string(rune('a'+tr.IntN(26))), size), isObject: tr.IntN(12) == 0}
	if tr.IntN(3) == 0 {
		f.deadline = 1 + tr.Int64N(1000)
	}
	return f
}

// step does one thing to one key. deletions is their share in percent.
func (tr *trial) step(deletions int) {
	name := keyFor(tr.IntN(tr.keys))
	key := []byte(name)
	want, exists := tr.model[name]
	ref := tr.Find(key)
	entry, found := ref.Entry()
	if found != exists || factOf(entry) != want || found && ref.Stamp() != tr.stamps[name] {
		tr.t.Fatalf("%q is %v, %t; want %v, %t with the stamp %d", name, factOf(entry), found, want, exists, tr.stamps[name])
	}
	switch choice := tr.IntN(8); {
	case tr.IntN(100) < deletions:
		tr.delete(key)
	case found && choice == 0:
		tr.edit(key)
	case found && choice == 1: // the key and the value lie in the slab
		entry.Deadline = tr.Int64N(2) * 500
		tr.Put(ref.Key(), entry)
		tr.model[name] = factOf(entry)
	default:
		tr.put(key, tr.fact())
	}
}

func (tr *trial) put(key []byte, f fact) {
	ref, old, _ := tr.Place(key, f.entry())
	tr.drop(old)
	tr.model[string(key)] = f
	if tr.IntN(2) == 0 {
		tr.stamps[string(key)] = tr.Uint32()
		ref.SetStamp(tr.stamps[string(key)])
	}
	if f.isObject {
		tr.SetWeight(ref, len(f.text))
	}
}

func (tr *trial) edit(key []byte) {
	entry, _ := tr.Edit(key)
	if b, ok := entry.Object.(boxed); ok {
		tr.chunks.WillChange(b.box)
		b.text += "!"
	} else if len(entry.Value) > 0 {
		entry.Value[0]++
	}
	tr.model[string(key)] = factOf(entry)
}

func (tr *trial) delete(key []byte) {
	old, _ := tr.Delete(key)
	tr.drop(old)
	delete(tr.model, string(key))
	delete(tr.stamps, string(key))
}

func (tr *trial) drop(entry Entry) {
	if entry.Object != nil {
		entry.Object.Drop(tr.chunks)
	}
}

func (tr *trial) steps(count, deletions int) {
	for range count {
		tr.step(deletions)
	}
}

func TestCheckpointHoldsTheTableAsItWasAtTheStart(t *testing.T) {
	// The larger table has several groups.
	for seed, keys := range []int{300, 25_000} {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			tr := newTrial(t, uint64(seed), keys)
			for _, deletions := range []int{0, 50, 100, 5} {
				tr.steps(2*keys, deletions)
				tr.expect(tr.model)
				snapshot, left := maps.Clone(tr.model), 2*keys
				tr.checkpointDuring(func() {
					count := min(left, 50+keys/8)
					tr.steps(count, 100-deletions)
					left -= count
				})
				tr.expect(tr.model)

				tr.crash()
				tr.model, tr.stamps = snapshot, map[string]uint32{}
				tr.expect(tr.model)
			}
		})
	}
}

func TestScanSeesEachLastingKeyOnceWhileTheTableGrowsAndShrinks(t *testing.T) {
	const lasting, count = 300, 3
	tr := newTrial(t, 1, 8000)
	for n := range lasting {
		tr.put(fmt.Append(nil, "lasting:", n), tr.fact())
	}
	seen, fewest, most := map[string]int{}, math.MaxInt, 0
	for cursor, call := uint64(0), 0; ; call++ {
		switch call % 40 {
		case 0:
			tr.steps(2*tr.keys, 0)
			most = max(most, tr.pages)
		case 3:
			for n := range tr.keys {
				tr.delete([]byte(keyFor(n)))
			}
			fewest = min(fewest, tr.pages)
		}
		visits := 0
		cursor = tr.Scan(cursor, count, func(ref Ref) { seen[string(ref.Key())]++; visits++ })
		if cursor == 0 {
			break
		}
		if visits < count || visits > count+fullestPage/8 {
			t.Fatalf("a call visited %d keys, want %d or a few more", visits, count)
		}
	}
	if most < 4*fewest {
		t.Errorf("the table only went from %d to %d pages", fewest, most)
	}
	for n := range lasting {
		if times := seen[fmt.Sprint("lasting:", n)]; times != 1 {
			t.Errorf("key %d was seen %d times", n, times)
		}
	}
}

func TestABuiltTableAndItsCloneAreLikeAnyOther(t *testing.T) {
	for _, keys := range []int{0, 100, 30_000} {
		tr := newTrial(t, 3, keys+1)
		b := NewBuilder(tr.store.Chunks())
		for n := range keys {
			tr.model[keyFor(n)] = tr.fact()
			b.Add([]byte(keyFor(n)), new(tr.model[keyFor(n)].entry()))
		}
		original, model := b.Table(), maps.Clone(tr.model)
		tr.Table = original.Clone(func(o Object) Object { return boxed{&box{text: o.(boxed).text}} })
		for range keys / 4 {
			key := []byte(keyFor(tr.IntN(keys)))
			tr.model[string(key)] = tr.fact()
			tr.Put(key, tr.model[string(key)].entry())
		}
		tr.expect(tr.model)
		tr.Table = original
		tr.expect(model)
	}
}

func TestOverdueFindsExactlyTheKeysWhoseTimeHasCome(t *testing.T) {
	tr := newTrial(t, 2, 5000)
	for now := int64(100); now <= 1100; now += 100 {
		tr.steps(3000, 20)
		want := maps.Clone(tr.model)
		maps.DeleteFunc(want, func(_ string, f fact) bool { return f.deadline != 0 && f.deadline < now })
		for tr.NextDeadline() != 0 && tr.NextDeadline() < now {
			for _, key := range tr.Overdue(now) {
				tr.delete(key)
			}
		}
		tr.expect(want)
	}
}

func TestShortLivedKeysExpireAmongLastingOnes(t *testing.T) {
	tr := newTrial(t, 4, 2000)
	for n := range tr.keys {
		tr.put([]byte(keyFor(n)), fact{deadline: 200 + tr.Int64N(2000)})
	}
	for now := int64(1); now < 400; now++ {
		for range 10 {
			tr.put([]byte(keyFor(tr.IntN(tr.keys))), fact{deadline: now + tr.Int64N(5)})
		}
		for tr.NextDeadline() != 0 && tr.NextDeadline() < now {
			for _, key := range tr.Overdue(now) {
				tr.delete(key)
			}
		}
		for key, f := range tr.model {
			if f.deadline < now {
				t.Fatalf("%q was due at %d, and is still there at %d", key, f.deadline, now)
			}
		}
	}
	tr.expect(tr.model)
}

func TestChanceReachesEveryKeyAboutEqually(t *testing.T) {
	// With three pages, one holds half of the keys.
	const keys, draws = 2*splitAbove + 20, 1000
	s := newStored(t)
	for n := range keys {
		s.Put([]byte(keyFor(n)), Entry{})
	}
	drawn := map[string]int{}
	for range keys * draws {
		key, _ := s.Random()
		drawn[string(key)]++
	}
	for n := range keys {
		if times := drawn[keyFor(n)]; times < draws*3/4 || times > draws*5/4 {
			t.Errorf("key %d was drawn %d times, want about %d", n, times, draws)
		}
	}
}

func TestSamplingFindsARareDeadline(t *testing.T) {
	const keys = 10_000
	s := newStored(t)
	for _, deadline := range []int64{7, 0} { // which leaves every page due
		for n := range keys {
			s.Put([]byte(keyFor(n)), Entry{Deadline: deadline})
		}
	}
	s.Put([]byte("rare"), Entry{Deadline: math.MaxInt64})
	var sample []string
	s.SampleWithDeadline(5, func(ref Ref) { sample = append(sample, string(ref.Key())) })
	if len(sample) != 1 || sample[0] != "rare" {
		t.Errorf("the sample is %q", sample)
	}
}
