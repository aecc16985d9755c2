package consumergroups

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"example.org/broker/storage"
	"example.org/broker/streams"
)

// pendingModel runs a pending list beside a map that does the same.
type pendingModel struct {
	*rand.Rand
	list      pendingList
	consumers []*consumer
	want      map[streams.ID]delivery
	last      uint64
}

func TestPendingListAgreesWithAMap(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			chunks := &storage.Chunks{}
			r := &roster{chunks: chunks}
			m := pendingModel{Rand: rand.New(rand.NewPCG(seed, 0)), list: newPendingList(chunks, r), want: map[streams.ID]delivery{}}
			for i := range pageSeats + 2 {
				m.consumers = append(m.consumers, r.add(fmt.Append(nil, i), 0))
			}
			for range 6 {
				for range 500 {
					m.step(t)
				}
				m.check(t)
			}
			if m.list.len() < 2*maxRecent {
				t.Errorf("only %d entries are pending, which does not fill the indexes", m.list.len())
			}
		})
	}
}

func (m *pendingModel) step(t *testing.T) {
	// Half of the steps are about the latest entries, which may not be indexed.
	ms := m.last - m.Uint64N(m.last+1)>>(m.IntN(2)*4)
	switch m.IntN(5) {
	case 0, 1:
		for range m.IntN(40) {
			m.last++
			m.put(m.last, func(d delivery) { m.list.append(&d) })
		}
	case 2:
		m.put(ms, m.list.put)
	case 3:
		var ids []streams.ID
		before := len(m.want)
		for range m.IntN(20) {
			ms += m.Uint64N(3)
			ids = append(ids, streams.ID{Ms: ms})
			delete(m.want, streams.ID{Ms: ms})
		}
		if got := m.list.removeAll(ids...); got != before-len(m.want) {
			t.Fatalf("removing %v counts %d, want %d", ids, got, before-len(m.want))
		}
	case 4:
		count := m.Uint64N(10)
		m.list.remove(m.list.span(streams.ID{Ms: ms}, streams.ID{Ms: ms + count}))
		for i := range count + 1 {
			delete(m.want, streams.ID{Ms: ms + i})
		}
	}
}

func (m *pendingModel) put(ms uint64, put func(delivery)) {
	d := delivery{id: streams.ID{Ms: ms}, owner: seat(m.IntN(len(m.consumers) + 1)), count: m.Int64()}
	if d.owner != nobody {
		d.time = m.Int64N(50)
	}
	put(d)
	d.turn = m.list.turns
	m.want[d.id] = d
}

func (m *pendingModel) check(t *testing.T) {
	want := slices.SortedFunc(maps.Values(m.want), func(a, b delivery) int { return cmp.Compare(a.id.Ms, b.id.Ms) })
	if !slices.Equal(slices.Collect(m.list.from(streams.ID{})), want) {
		t.Fatal("the order by ID differs")
	}
	byOwner := map[seat][]delivery{}
	for _, d := range want {
		byOwner[d.owner] = append(byOwner[d.owner], d)
	}
	if got := m.list.released; got != len(byOwner[nobody]) {
		t.Fatalf("%d are counted as released, want %d", got, len(byOwner[nobody]))
	}
	for _, co := range m.consumers {
		owned := byOwner[co.seat]
		if co.pending != len(owned) {
			t.Fatalf("consumer %s counts %d, want %d", co.name, co.pending, len(owned))
		}
		if owned = owned[m.IntN(len(owned)+1):]; len(owned) > 0 && !slices.Equal(slices.Collect(m.list.ownedBy(co, owned[0].id)), owned) {
			t.Fatalf("the history of consumer %s from %v differs", co.name, owned[0].id)
		}
	}
	slices.SortFunc(want, func(a, b delivery) int {
		return cmp.Or(cmp.Compare(min(a.owner, 1), min(b.owner, 1)), cmp.Compare(a.time, b.time), cmp.Compare(a.turn, b.turn))
	})
	if !slices.Equal(slices.Collect(m.list.longestIdle(0)), want) {
		t.Fatal("the order by time differs")
	}
}
