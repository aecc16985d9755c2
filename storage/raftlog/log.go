// Package raftlog makes the journal of a group's member its Raft log, so that each batch is written once.
package raftlog

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"sync"

	pb "go.etcd.io/raft/v3/raftpb"

	"example.org/broker/storage/disk"
	"example.org/broker/storage/journal"
)

// tailSize is the newest part of the journal, whose entries are in memory. A checkpoint does not release
// it either, so that after an election a member that was a little behind needs no snapshot.
const tailSize = 24 << 20

// Log is a raft.Storage. One goroutine at a time may call Append or Reset; any may call the rest.
type Log struct {
	dir    journal.Dir
	writer *journal.Writer
	buffer []byte

	mu    sync.Mutex
	mark  Mark // of the last checkpoint
	state State
	// last is where the newest record begins, and end where it ends.
	last, end journal.Position

	base, baseTerm uint64 // of the entry before the first slot
	slots          []slot
	uncached       int         // the slots before this one have no entry in memory
	fetched        []*pb.Entry // the last that were read back from the journal

	rosters []roster // the mark's, and those of later changes
	wanted  []Want
}

type slot struct {
	term   uint64
	record journal.Position // where the record that holds it begins
	entry  *pb.Entry
}

type roster struct {
	index   uint64
	members Members
}

// Want asks that the entries after Index be kept, as far as they are within Bytes of the journal's end.
type Want struct {
	Index uint64
	Bytes int64
}

// Read recovers the log that goes with a checkpoint. Start must follow before anything is appended.
func Read(dir journal.Dir, from journal.Position, mark Mark) (l *Log, end journal.Position, err error) {
	l = New(dir, from, mark)
	end, err = journal.Read(dir, from, func(batch []byte) error {
		state, entries, err := decodeRecord(bytes.Clone(batch))
		if err != nil {
			return err
		}
		if len(l.slots) == 0 && len(entries) > 0 && entries[0].GetIndex() <= mark.Index {
			l.base = entries[0].GetIndex() - 1
		}
		return l.add(state, entries, len(batch))
	})
	if err != nil {
		return nil, end, err
	}
	if l.base < mark.Index {
		if l.lastIndex() < mark.Index || l.slot(mark.Index).term != mark.Term {
			return nil, end, disk.Damaged(dir.Path, "the log lacks entry %d, at which the checkpoint stands", mark.Index)
		}
		l.dropThrough(l.base + 1) // the term before it is unknown
	}
	l.state.Commit = max(l.state.Commit, mark.Index)
	return l, end, nil
}

// New returns a log that is empty, and begins at a position.
func New(dir journal.Dir, at journal.Position, mark Mark) *Log {
	l := &Log{dir: dir, last: at, end: at}
	l.restart(mark)
	return l
}

func (l *Log) restart(mark Mark) {
	l.mark, l.rosters = mark, []roster{{mark.Index, mark.Members}}
	l.base, l.baseTerm, l.slots, l.uncached, l.fetched = mark.Index, mark.Term, nil, 0, nil
	l.state.Commit = mark.Index
}

// Start gives the log the writer that continues its journal.
func (l *Log) Start(writer *journal.Writer) { l.writer, l.end = writer, writer.End() }

// Append makes a state and some entries durable, with one sync.
func (l *Log) Append(state State, entries []*pb.Entry) error {
	record := appendRecord(l.buffer, state, entries)
	if cap(record) <= tailSize/4 {
		l.buffer = record[:0]
	}
	if err := l.writer.Write(record, true); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.add(state, entries, len(record))
}

// add notes the record that begins at the end of the journal.
func (l *Log) add(state State, entries []*pb.Entry, size int) error {
	l.state, l.last, l.end = state, l.end, l.dir.After(l.end, size)
	if len(entries) > 0 {
		first := entries[0].GetIndex()
		if first <= l.base || first > l.lastIndex()+1 {
			return disk.Damaged(l.dir.Path, "entry %d cannot follow the entries %d to %d", first, l.base+1, l.lastIndex())
		}
		l.slots, l.fetched = l.slots[:first-l.base-1], nil
		l.uncached = min(l.uncached, len(l.slots))
	}
	for _, e := range entries {
		l.slots = append(l.slots, slot{e.GetTerm(), l.last, e})
	}
	// The newest record stays however large it is, since it is about to be applied.
	for ; l.uncached < len(l.slots) && l.dir.Between(l.slots[l.uncached].record, l.last) > tailSize; l.uncached++ {
		l.slots[l.uncached].entry = nil
	}
	return nil
}

// Reset empties the log, to go on from another checkpoint. The last record must have no entries. It returns
// what the manifest must say.
func (l *Log) Reset(mark Mark) (journal.Position, Mark) {
	l.mu.Lock()
	defer l.mu.Unlock()
	mark.Self, mark.Refill = l.mark.Self, false
	l.restart(mark)
	return l.last, mark
}

// Checkpoint returns what the manifest must say of a checkpoint at a committed entry, and forgets the
// entries that the journal may then release.
func (l *Log) Checkpoint(index uint64) (journal.Position, Mark) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.rosters) > 1 && l.rosters[1].index <= index {
		l.rosters = l.rosters[1:]
	}
	l.mark.Index, l.mark.Term, l.mark.Members = index, l.term(index), l.rosters[0].members

	through := min(index, l.lastBeyond(tailSize))
	for _, want := range l.wanted {
		if want.Index >= l.lastBeyond(want.Bytes) || want.Index == 0 {
			through = min(through, max(want.Index, l.lastBeyond(want.Bytes)))
		}
	}
	if l.dropThrough(through); len(l.slots) == 0 {
		return l.last, l.mark
	}
	return l.slots[0].record, l.mark
}

// lastBeyond returns the last entry that is further than some bytes from the end, or else the base.
func (l *Log) lastBeyond(size int64) uint64 {
	count, _ := slices.BinarySearchFunc(l.slots, size, func(s slot, size int64) int { return cmp.Compare(size, l.dir.Between(s.record, l.end)) })
	return l.base + uint64(count)
}

func (l *Log) dropThrough(index uint64) {
	count := int(index - l.base)
	l.base, l.baseTerm = index, l.term(index)
	clear(l.slots[:count])
	l.slots, l.uncached, l.fetched = l.slots[count:], max(l.uncached-count, 0), nil
}

// Keep says which entries other members still want. One that is further behind than it may be gets a
// snapshot instead, so nothing is kept for it.
func (l *Log) Keep(wanted []Want) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.wanted = wanted
}

// SizeAfter is the journal's size from the entry after an index on.
func (l *Log) SizeAfter(index uint64) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	if index = max(index, l.base); index >= l.lastIndex() {
		return 0
	}
	return l.dir.Between(l.slot(index+1).record, l.end)
}

// Path is the journal's directory.
func (l *Log) Path() string { return l.dir.Path }

// Mark returns that of the last checkpoint.
func (l *Log) Mark() Mark {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.mark
}

// State returns the last state that was written.
func (l *Log) State() State {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.state
}

// SetMembers notes what a committed entry made of the group.
func (l *Log) SetMembers(index uint64, members Members) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.rosters = append(l.rosters, roster{index, members})
}

func (l *Log) lastIndex() uint64 { return l.base + uint64(len(l.slots)) }

func (l *Log) slot(index uint64) *slot {
	if index <= l.base || index > l.lastIndex() {
		panic(fmt.Sprintf("entry %d is not among %d to %d", index, l.base+1, l.lastIndex()))
	}
	return &l.slots[index-l.base-1]
}

func (l *Log) term(index uint64) uint64 {
	if index == l.base {
		return l.baseTerm
	}
	return l.slot(index).term
}
