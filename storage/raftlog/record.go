package raftlog

import (
	"encoding/binary"
	"errors"

	pb "go.etcd.io/raft/v3/raftpb"
)

// Each batch of a member's journal is one record:
//
//	record:  term · vote · commit · entries
//	entries: n · the first one's index, if n > 0 · n × (term · type · size · data)
//
// Numbers are varints. Entries take the place of all earlier ones from the first one's index on, so
// cutting a suffix rewrites no block.

// State is what Raft calls the hard state.
type State struct{ Term, Vote, Commit uint64 }

var errMalformed = errors.New("a record of the group's log is malformed")

func appendRecord(buf []byte, state State, entries []*pb.Entry) []byte {
	return AppendEntries(appendNumbers(buf, state.Term, state.Vote, state.Commit), entries)
}

func decodeRecord(buf []byte) (state State, entries []*pb.Entry, err error) {
	if buf, err = readNumbers(buf, &state.Term, &state.Vote, &state.Commit); err == nil {
		entries, err = DecodeEntries(buf)
	}
	return state, entries, err
}

// AppendEntries encodes consecutive entries.
func AppendEntries(buf []byte, entries []*pb.Entry) []byte {
	buf = appendNumbers(buf, uint64(len(entries)))
	for i, e := range entries {
		if i == 0 {
			buf = appendNumbers(buf, e.GetIndex())
		}
		buf = append(appendNumbers(buf, e.GetTerm(), uint64(e.GetType()), uint64(len(e.Data))), e.Data...)
	}
	return buf
}

// DecodeEntries reads what AppendEntries wrote. The entries' data is part of buf.
func DecodeEntries(buf []byte) (entries []*pb.Entry, err error) {
	var count, index uint64
	if buf, err = readNumbers(buf, &count); err == nil && count > 0 {
		buf, err = readNumbers(buf, &index)
	}
	for ; err == nil && count > 0; count, index = count-1, index+1 {
		var term, kind, size uint64
		if buf, err = readNumbers(buf, &term, &kind, &size); err != nil || size > uint64(len(buf)) {
			return nil, errMalformed
		}
		entries = append(entries, &pb.Entry{Term: &term, Index: new(index), Type: new(pb.EntryType(kind)), Data: buf[:size:size]})
		buf = buf[size:]
	}
	return entries, err
}

func appendNumbers(buf []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		buf = binary.AppendUvarint(buf, n)
	}
	return buf
}

func readNumbers(buf []byte, numbers ...*uint64) (rest []byte, err error) {
	for _, n := range numbers {
		var size int
		if *n, size = binary.Uvarint(buf); size <= 0 {
			return nil, errMalformed
		}
		buf = buf[size:]
	}
	return buf, nil
}
