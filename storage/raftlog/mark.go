package raftlog

import (
	"slices"

	pb "go.etcd.io/raft/v3/raftpb"
)

// Mark says where in a group's history a checkpoint stands. It is part of a member's manifest.
type Mark struct {
	// Self is this directory's ID in Raft. It is made up at random, so a directory that was wiped can
	// never pass for the member that it was.
	Self uint64 `json:"self"`
	// Refill says that the directory takes the place of a damaged one, and has yet to get its data.
	Refill bool `json:"refill,omitempty"`

	// Group is the group's unique name. It is empty, like the rest, until the directory belongs to one.
	Group   string  `json:"group,omitempty"`
	Index   uint64  `json:"index,omitempty"`
	Term    uint64  `json:"term,omitempty"`
	Members Members `json:"members,omitempty"`
}

// Member is a node of a group.
type Member struct {
	Name    string `json:"name"`
	ID      uint64 `json:"id"`
	Address string `json:"address"`
	// Learner is set while it catches up, and has no vote.
	Learner bool `json:"learner,omitempty"`
}

// Members is the nodes of a group at one time. It is never changed in place.
type Members []Member

// Named returns the member with a name, or the zero Member.
func (ms Members) Named(name string) Member {
	return ms.find(func(m Member) bool { return m.Name == name })
}

// WithID returns the member with an ID, or the zero Member.
func (ms Members) WithID(id uint64) Member {
	return ms.find(func(m Member) bool { return m.ID == id })
}

func (ms Members) find(match func(Member) bool) Member {
	if i := slices.IndexFunc(ms, match); i >= 0 {
		return ms[i]
	}
	return Member{}
}

// Without returns the other members.
func (ms Members) Without(id uint64) Members {
	return slices.DeleteFunc(slices.Clone(ms), func(m Member) bool { return m.ID == id })
}

// Voters returns the members that are no learners.
func (ms Members) Voters() Members {
	return slices.DeleteFunc(slices.Clone(ms), func(m Member) bool { return m.Learner })
}

func (ms Members) confState() *pb.ConfState {
	state := &pb.ConfState{}
	for _, m := range ms {
		if m.Learner {
			state.Learners = append(state.Learners, m.ID)
		} else {
			state.Voters = append(state.Voters, m.ID)
		}
	}
	return pb.EnsureConfState(state)
}

// Snapshot is how Raft describes the checkpoint. The data travels apart from it.
func (m Mark) Snapshot() *pb.Snapshot {
	return &pb.Snapshot{Metadata: &pb.SnapshotMetadata{Index: &m.Index, Term: &m.Term, ConfState: m.Members.confState()}}
}
