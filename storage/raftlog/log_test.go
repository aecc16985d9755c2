package raftlog

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"testing"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"

	"example.org/broker/storage/disk"
	"example.org/broker/storage/journal"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// model is a log beside all the entries that it should have.
type model struct {
	*Log
	entries []*pb.Entry // by index
	state   State
	from    journal.Position
	mark    Mark
	run     uint32
}

func (m *model) reopen(t *testing.T, dir journal.Dir) {
	t.Helper()
	end := m.from
	if m.Log == nil {
		m.Log = New(dir, m.from, m.mark)
	} else {
		must(t, m.writer.Close())
		var err error
		m.Log, end, err = Read(dir, m.from, m.mark)
		must(t, err)
	}
	m.run++
	end.Run = m.run
	writer, err := journal.NewWriter(dir, m.from.File, end)
	must(t, err)
	m.Start(writer)
}

func (m *model) check(t *testing.T) {
	t.Helper()
	first, _ := m.FirstIndex()
	last, _ := m.LastIndex()
	if last != uint64(len(m.entries)-1) || first > m.mark.Index+1 || m.State() != m.state {
		t.Fatalf("it has %d to %d and %v; want up to %d, from the checkpoint at %d, and %v", first, last, m.State(), len(m.entries)-1, m.mark.Index, m.state)
	}
	if term, err := m.Term(first - 1); err != nil || term != m.entries[first-1].GetTerm() {
		t.Fatalf("the term before the log is %d, %v", term, err)
	}
	if _, err := m.Entries(first-1, first, 1); !errors.Is(err, raft.ErrCompacted) {
		t.Fatalf("an entry before the log gave %v", err)
	}
	for index := first; index <= last; {
		entries, err := m.Entries(index, last+1, 1<<20)
		must(t, err)
		for _, got := range entries {
			if want := m.entries[index]; got.GetIndex() != index || got.GetTerm() != want.GetTerm() || !bytes.Equal(got.Data, want.Data) {
				t.Fatalf("entry %d is another", index)
			}
			index++
		}
	}
}

func TestTheLogSurvivesCutsCheckpointsAndRestarts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	noise := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	dir := journal.Dir{FS: disk.Real{}, Path: t.TempDir(), FileSize: 1 << 20}
	m := &model{entries: []*pb.Entry{{}}, from: journal.Position{File: 1}, state: State{Term: 1}}
	m.reopen(t, dir)
	defer func() { must(t, m.writer.Close()) }()

	readBack := false
	for step := range 400 {
		if random.IntN(6) == 0 { // a new leader, which lacks some of what is not committed
			m.state.Term, m.state.Vote = m.state.Term+1, random.Uint64()
			m.entries = m.entries[:m.state.Commit+1+random.Uint64N(uint64(len(m.entries))-m.state.Commit)]
		}
		next := len(m.entries)
		for range 1 + random.IntN(3) {
			data := noise[random.IntN(1000):][:random.IntN(2)*random.IntN(400_000)]
			m.entries = append(m.entries, &pb.Entry{Index: new(uint64(len(m.entries))), Term: new(m.state.Term), Data: data})
		}
		m.state.Commit += random.Uint64N(uint64(len(m.entries)) - m.state.Commit)
		must(t, m.Append(m.state, m.entries[next:]))

		if step%30 == 29 {
			wanted := m.state.Commit / 3
			m.Keep([]Want{{Index: wanted, Bytes: 1 << 30}})
			before, _ := m.FirstIndex()
			m.from, m.mark = m.Checkpoint(m.state.Commit)
			m.writer.Release(m.from)
			if first, _ := m.FirstIndex(); first > max(wanted+1, before) {
				t.Fatalf("it begins at %d, though a member is at %d", first, wanted)
			}
		}
		if step%100 == 99 {
			m.check(t)
			readBack = readBack || m.uncached > 0
			m.reopen(t, dir)
			m.check(t)
		}
	}
	if first, _ := m.FirstIndex(); first < 100 || !readBack {
		t.Fatalf("the log begins at %d, and was read back from disk: %v", first, readBack)
	}
}
