package group

import (
	"cmp"
	"slices"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/tracker"
)

// Status is the group as one node sees it.
type Status struct {
	// Group is empty until the node belongs to one. Waiting then says why.
	Group, Waiting  string
	Term, Committed uint64
	// Members are in order of name. Leader is one of them, or nil.
	Members []MemberStatus
	Leader  *MemberStatus
	// Majority is the number of votes that a commit needs.
	Majority int
	// Dispensable says that the others would be a majority without this node.
	Dispensable bool
}

// MemberStatus is one member as a node sees it.
type MemberStatus struct {
	Name, Address string
	// Announce and RunID are empty until the member has been reached.
	Announce, RunID string

	Self, Leads, Learner, Online bool
	// Applied is as of its last hello. Stored and GetsSnapshot are known to the leader only.
	Applied, Stored uint64
	GetsSnapshot    bool
}

// Status returns the present state.
func (n *Node) Status() (s Status) {
	n.step(func(r *raft.RawNode) {
		basic, logs := r.BasicStatus(), withProgress(r)
		s = Status{
			Group: n.group, Waiting: n.waiting, Term: basic.GetTerm(), Committed: n.progress.Committed,
			Majority: len(n.members.Voters())/2 + 1, Dispensable: n.haveMajority(n.members.Without(n.id), n.members),
		}
		for _, m := range n.members {
			h := n.helloOf(m.ID)
			s.Members = append(s.Members, MemberStatus{
				Name: m.Name, Address: cmp.Or(h.Address, m.Address), Announce: h.Announce, RunID: h.RunID,
				Self: m.ID == n.id, Leads: m.ID == basic.Lead, Learner: m.Learner, Online: m.ID == n.id || n.peerWithID(m.ID).online(),
				Applied: h.Applied, Stored: logs[m.ID].Match, GetsSnapshot: logs[m.ID].State == tracker.StateSnapshot,
			})
		}
	})
	slices.SortFunc(s.Members, func(a, b MemberStatus) int { return cmp.Compare(a.Name, b.Name) })
	if i := slices.IndexFunc(s.Members, func(m MemberStatus) bool { return m.Leads && m.Announce != "" }); i >= 0 {
		s.Leader = &s.Members[i]
	}
	return s
}

// Voters is the number of members that are no learners. It holds even after a failure.
func (n *Node) Voters() int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return len(n.members.Voters())
}

// Lag is the number of committed entries that a member lacks. The leader knows what it has stored, and
// the others what it had applied a moment ago.
func (s Status) Lag(m MemberStatus) uint64 {
	return s.Committed - min(s.Committed, max(m.Stored, m.Applied))
}

// Role is leader, follower or learner.
func (m MemberStatus) Role() string {
	switch {
	case m.Leads:
		return "leader"
	case m.Learner:
		return "learner"
	}
	return "follower"
}

// State is online, offline or snapshot.
func (m MemberStatus) State() string {
	switch {
	case !m.Online:
		return "offline"
	case m.GetsSnapshot:
		return "snapshot"
	}
	return "online"
}
