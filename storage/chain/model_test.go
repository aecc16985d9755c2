package chain

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"example.org/broker/storage"
)

// model does the same to a chain in a real store and to a plain slice. It records nothing in the
// journal, so a crash takes the chain back to a checkpoint.
type model struct {
	*testing.T
	*rand.Rand
	keySize int
	pinned  bool

	dir   string
	store *storage.Store
	chain Chain
	want  [][]byte // its elements are never changed in place

	snapshots [][][]byte // what want was when each checkpoint began
	tallest   uint8
}

func TestChainBehavesLikeASlice(t *testing.T) {
	for seed, m := range []*model{
		{keySize: Unordered}, {keySize: Unordered}, {keySize: 8}, {keySize: WholeElement},
		{keySize: Unordered, pinned: true}, {keySize: WholeElement, pinned: true},
	} {
		t.Run(fmt.Sprintf("seed=%d,key=%d,pinned=%t", seed, m.keySize, m.pinned), func(t *testing.T) {
			m.T, m.Rand, m.dir = t, rand.New(rand.NewPCG(uint64(seed), 0)), t.TempDir()
			m.run()
		})
	}
}

func (m *model) run() {
	m.open()
	defer func() { m.must(m.store.Close()) }()
	for _, goal := range []int{5, 3000, 50_000, 700, 0, 20} {
		m.approach(goal)
		for range 1000 {
			m.change()
			m.probe()
			m.background()
		}
		m.verify(&m.chain)
		m.reopen()
	}
	if m.tallest < 2 {
		m.Fatal("no branch was ever split")
	}

	m.approach(3000)
	m.must(m.store.Checkpoint())
	clone := m.chain.Clone()
	m.chain.Drop(m.store.Chunks())
	m.chain = clone
	m.verify(&m.chain)
	m.delete(0, len(m.want))
	m.must(m.store.Checkpoint())
	if cached := m.store.Stats().CacheBytes; cached != 0 {
		m.Fatalf("%d bytes of dropped chains are still in the cache", cached)
	}
}

func (m *model) must(err error) {
	if m.Helper(); err != nil {
		m.Fatal(err)
	}
}

func (m *model) Encode(e *storage.Encoder) {
	e.Count(len(m.snapshots))
	m.snapshots = append(m.snapshots, slices.Clone(m.want))
	m.chain.Encode(e)
}

func (m *model) Decode(d *storage.Decoder) {
	m.want = slices.Clone(m.snapshots[d.Count()])
	if m.pinned {
		m.chain = DecodeResident(d, m.keySize)
	} else {
		m.chain = Decode(d, m.keySize)
		if m.keySize == WholeElement && m.IntN(2) == 0 { // it meets the large segments of other lives too
			m.chain = m.chain.Scattered()
		}
	}
}

func (m *model) Replay(*storage.Decoder) error { return errors.New("nothing was recorded") }

func (m *model) open() {
	var err error
	m.store, err = storage.Open(
		storage.Options{Dir: m.dir, JournalFileSize: 64 << 10},
		storage.Settings{Sync: storage.SyncNever, CacheSize: 100 << 10, CheckpointSize: 1 << 30})
	m.must(err)
	m.chain, m.want = New(m.store.Chunks(), m.keySize), nil
	if m.pinned {
		m.chain = NewResident(m.store.Chunks(), m.keySize)
	}
	m.must(m.store.Recover(m))
}

// reopen either stops cleanly, or crashes after a checkpoint during which the chain went on changing.
func (m *model) reopen() {
	if m.IntN(3) == 0 {
		m.must(m.store.Close())
	} else {
		m.store.RequestCheckpoint()
		for m.store.Stats().Checkpointing {
			m.store.Commit()
			for range 5 {
				m.change()
			}
			m.store.Work(0)
			m.must(m.store.Err())
		}
		crash := errors.New("crash")
		m.store.Abandon(crash)
		if err := m.store.Close(); !errors.Is(err, crash) {
			m.Fatal(err)
		}
	}
	m.open()
	if m.IntN(2) == 0 { // or else the next changes meet nodes that were never loaded
		m.verify(&m.chain)
	}
}

// background begins checkpoints, and advances them so seldom that changes overtake them.
func (m *model) background() {
	if m.IntN(300) == 0 {
		m.store.RequestCheckpoint()
	}
	if m.store.Commit(); m.IntN(10) == 0 {
		m.store.Work(0)
	}
	m.must(m.store.Err())
	if cached := m.store.Stats().CacheBytes; m.pinned && cached != 0 {
		m.Fatalf("a resident chain has %d bytes in the cache", cached)
	}
}

// approach appends or deletes until the chain has the given length.
func (m *model) approach(length int) {
	for len(m.want) < length {
		element := m.element(m.IntN(20))
		if m.keySize != Unordered && len(m.want) > 0 {
			binary.BigEndian.PutUint64(element, binary.BigEndian.Uint64(m.want[len(m.want)-1])+1+m.Uint64N(1<<44))
		}
		m.chain.Append(element)
		m.want = append(m.want, element)
	}
	for len(m.want) > length {
		count := 1 + m.IntN(len(m.want)-length)
		m.delete(m.position(len(m.want)-count), count)
	}
}

// element returns size random bytes, after a key that is not past the last if the chain is ordered.
func (m *model) element(size int) []byte {
	var element []byte
	if m.keySize != Unordered {
		limit := uint64(1 << 50)
		if len(m.want) > 0 {
			limit = max(limit, binary.BigEndian.Uint64(m.want[len(m.want)-1]))
		}
		element = binary.BigEndian.AppendUint64(nil, m.Uint64N(limit))
	}
	return append(element, bytes.Repeat([]byte{byte(m.Int()), byte(m.Int()), byte(m.Int())}, size/3+1)[:size]...)
}

func (m *model) size() int {
	if m.IntN(50) == 0 {
		return m.IntN(100_000)
	}
	return m.IntN([]int{1, 10, 10, 100, 300, 3000}[m.IntN(6)])
}

// position returns one up to last, and often an end.
func (m *model) position(last int) int {
	return []int{0, last, m.IntN(last + 1), m.IntN(last + 1)}[m.IntN(4)]
}

func (m *model) key(element []byte) []byte { return m.chain.key(element) }

func (m *model) search(key []byte) (int, bool) {
	return slices.BinarySearchFunc(m.want, key, func(element, key []byte) int { return bytes.Compare(m.key(element), key) })
}

func (m *model) change() {
	m.tallest = max(m.tallest, m.chain.root.height)
	choice := m.IntN(100)
	if choice < 55 || len(m.want) == 0 {
		m.insert(m.element(m.size()))
		return
	}
	i := m.position(len(m.want) - 1)
	key := m.key(m.want[i])
	switch {
	case choice < 80:
		m.delete(i, 1)
	case choice < 84:
		m.delete(i, m.IntN(min(len(m.want)-i, len(m.want)/50+3)+1))
	case m.keySize == WholeElement:
		m.delete(i, 1)
		m.insert(key)
	case choice < 92:
		m.want[i] = slices.Concat(key, m.element(m.size()))
		m.chain.Replace(i, m.want[i])
	default:
		m.want[i] = slices.Concat(key, m.element(len(m.want[i]))[:len(m.want[i])-len(key)])
		copy(m.chain.Edit(i), m.want[i])
	}
}

func (m *model) insert(element []byte) {
	i := m.position(len(m.want))
	if m.keySize != Unordered {
		i, _ = m.search(m.key(element))
	}
	m.chain.Insert(i, element)
	m.want = slices.Insert(m.want, i, element)
}

func (m *model) delete(i, count int) {
	if count == 0 {
		m.chain.Delete(i, 0)
		return
	}
	held := m.chain.At(i)
	m.chain.Delete(i, count)
	m.expect(i, held, m.want[i])
	m.want = slices.Delete(m.want, i, i+count)
}

func (m *model) expect(i int, got, want []byte) {
	if !bytes.Equal(got, want) {
		m.Helper()
		m.Fatalf("at %d of %d: got %d bytes %.20x, want %d bytes %.20x", i, len(m.want), len(got), got, len(want), want)
	}
}

// probe reads a little of the chain in each of the ways there are.
func (m *model) probe() {
	if m.chain.Len() != len(m.want) {
		m.Fatalf("the length is %d, want %d", m.chain.Len(), len(m.want))
	}
	if len(m.want) == 0 {
		return
	}
	i := m.position(len(m.want) - 1)
	m.expect(i, m.chain.At(i), m.want[i])
	for at, left := m.chain.Seek(i), 3; at.Valid() && left > 0; left-- {
		m.expect(at.Position(), at.Element(), m.want[at.Position()])
		at.Move(m.IntN(41) - 20)
	}
	if len(m.want) < 1000 {
		skip := min(len(m.want[i]), m.IntN(9))
		tail := m.want[i][skip:]
		first := slices.IndexFunc(m.want, func(e []byte) bool { return len(e) >= skip && bytes.Equal(e[skip:], tail) })
		m.expect(first, m.chain.Find(skip, tail), m.want[first])
	}
	if m.keySize == Unordered {
		return
	}
	for _, key := range [][]byte{m.key(m.want[i]), m.key(m.element(1))} {
		want, present := m.search(key)
		got, found := m.chain.Search(key)
		at := m.chain.Seek(max(i-1, 0))
		if at.Element(); !bytes.Equal(at.Find(key), found) || at.Position() != want {
			m.Fatalf("a cursor finds %.20x at %d, want %d", key, at.Position(), want)
		}
		byFunc := m.chain.SearchFunc(func(other []byte) bool { return bytes.Compare(other, key) >= 0 })
		if got != want || byFunc != want || present != (found != nil) {
			m.Fatalf("%.20x is at %d or %d (found: %t), want %d (%t)", key, got, byFunc, found != nil, want, present)
		}
	}
}

func (m *model) verify(c *Chain) {
	total := 0
	for at := c.Seek(c.Len() - 1); at.Valid(); at.Prev() {
		m.expect(at.Position(), at.Element(), m.want[at.Position()])
		total += len(at.Element())
	}
	if c.Len() != len(m.want) || c.Bytes() != total {
		m.Fatalf("the chain counts %d elements of %d bytes, want %d of %d", c.Len(), c.Bytes(), len(m.want), total)
	}
}
