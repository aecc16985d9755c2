package raftlog

import (
	"bytes"

	pb "go.etcd.io/raft/v3/raftpb"

	"example.org/broker/storage/journal"
)

// Salvage is journal.Salvage for a member's journal. It passes on the entries after the mark, numbered by their
// index, as far as the log goes: the last ones may never have been committed. An entry without a batch is empty.
// damaged hears of all damage, and lost of that which has cost entries.
func Salvage(dir journal.Dir, from journal.Position, mark Mark, apply func(uint64, []byte) error, damaged, lost func(journal.Gap)) error {
	var pending []*pb.Entry // not known to be committed, so that a later record may replace them
	var gap *journal.Gap    // since the last entry that was passed on
	next := mark.Index + 1
	passOn := func(through uint64) error {
		for ; len(pending) > 0 && pending[0].GetIndex() <= through; pending = pending[1:] {
			e := pending[0]
			if e.GetIndex() < next {
				continue
			}
			if e.GetIndex() > next && gap != nil {
				lost(journal.Gap{First: next, Last: e.GetIndex() - 1, Cause: gap.Cause})
			}
			if gap, next = nil, e.GetIndex()+1; e.GetType() != pb.EntryNormal {
				e.Data = nil
			}
			if err := apply(e.GetIndex(), e.Data); err != nil {
				return err
			}
		}
		return nil
	}

	var endsInGap bool
	err := journal.Salvage(dir, from, func(_ uint64, record []byte) error {
		state, entries, err := decodeRecord(bytes.Clone(record))
		if err != nil {
			return err
		}
		pending, endsInGap = Overwrite(pending, entries), endsInGap && len(entries) == 0
		return passOn(state.Commit)
	}, func(found journal.Gap) {
		damaged(found)
		pending, gap, endsInGap = nil, &found, true // what is lost may have replaced them
	})
	if err == nil {
		err = passOn(^uint64(0))
	}
	if err == nil && endsInGap {
		lost(journal.Gap{First: next, Last: next - 1, Cause: gap.Cause, Open: true})
	}
	return err
}

// Overwrite appends entries to others, in place of those from the first one's index on.
func Overwrite(entries, later []*pb.Entry) []*pb.Entry {
	for len(entries) > 0 && len(later) > 0 && entries[len(entries)-1].GetIndex() >= later[0].GetIndex() {
		entries = entries[:len(entries)-1]
	}
	return append(entries, later...)
}
