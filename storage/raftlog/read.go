package raftlog

import (
	"bytes"
	"errors"
	"slices"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"

	"example.org/broker/storage/disk"
	"example.org/broker/storage/journal"
)

// fetchSize is how much is read back at once for a member that is behind.
const fetchSize = 8 << 20

// InitialState implements raft.Storage.
func (l *Log) InitialState() (*pb.HardState, *pb.ConfState, error) {
	state := l.State()
	return &pb.HardState{Term: &state.Term, Vote: &state.Vote, Commit: &state.Commit}, l.Mark().Members.confState(), nil
}

// Snapshot implements raft.Storage.
func (l *Log) Snapshot() (*pb.Snapshot, error) { return l.Mark().Snapshot(), nil }

// FirstIndex implements raft.Storage.
func (l *Log) FirstIndex() (uint64, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.base + 1, nil
}

// LastIndex implements raft.Storage.
func (l *Log) LastIndex() (uint64, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.lastIndex(), nil
}

// Term implements raft.Storage.
func (l *Log) Term(index uint64) (uint64, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case index < l.base:
		return 0, raft.ErrCompacted
	case index > l.lastIndex():
		return 0, raft.ErrUnavailable
	}
	return l.term(index), nil
}

// Entries implements raft.Storage. It may also fail with a *disk.DamageError.
func (l *Log) Entries(from, before, maxSize uint64) (entries []*pb.Entry, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case from <= l.base:
		return nil, raft.ErrCompacted
	case before > l.lastIndex()+1:
		return nil, raft.ErrUnavailable
	}
	for index, size := from, uint64(0); index < before; index++ {
		e := l.slot(index).entry
		if e == nil {
			if e, err = l.fetch(index); err != nil {
				return nil, err
			}
		}
		if size += uint64(len(e.Data)); size > maxSize && index > from {
			break
		}
		entries = append(entries, e)
	}
	return slices.Clip(entries), nil
}

var errFetched = errors.New("enough was read")

// fetch reads an entry back from the journal, with those that follow it.
func (l *Log) fetch(index uint64) (*pb.Entry, error) {
	if len(l.fetched) > 0 {
		if i := index - l.fetched[0].GetIndex(); i < uint64(len(l.fetched)) {
			return l.fetched[i], nil
		}
	}
	l.fetched = nil
	from := l.slot(index).record
	next, at := index, from
	_, err := journal.Read(l.dir, from, func(batch []byte) error {
		_, entries, err := decodeRecord(bytes.Clone(batch))
		for _, e := range entries {
			if e.GetIndex() == next && next <= l.lastIndex() && l.slot(next).record.Batch == at.Batch {
				l.fetched, next = append(l.fetched, e), next+1
			}
		}
		at = l.dir.After(at, len(batch))
		if err == nil && (next > l.base+uint64(l.uncached) || l.dir.Between(from, at) >= fetchSize) {
			return errFetched
		}
		return err
	})
	switch {
	case err != nil && !errors.Is(err, errFetched):
		return nil, err
	case len(l.fetched) == 0:
		return nil, disk.Damaged(l.dir.Path, "entry %d is missing from file %d", index, from.File)
	}
	return l.fetched[0], nil
}
