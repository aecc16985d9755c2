package group

import (
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nuid"
	"go.etcd.io/raft/v3"

	"example.org/broker/storage/raftlog"
)

// A group is founded once, by one node: the one that has data, or else the first by name. It does so only when
// every peer answers, was given the same names and is in no group. The members are then those very
// directories. So a directory that was wiped finds its peers in a group that does not know it, and waits.

// listenFor is how long an empty node with no peers waits to hear from a group that it may have forgotten.
const listenFor = time.Second

// founders returns the first members if this node is to found the group now. n.mu must be held.
func (n *Node) founders() raftlog.Members {
	self := n.describeSelf()
	all, waitingFor := []hello{self}, ""
	for _, p := range n.peers {
		switch {
		case p.hello.Group != "" || !p.called.IsZero():
			n.explainWait("the peers are a group; unless it knows this directory, run GROUP ADD or GROUP REPLACE on its leader")
			return nil
		case !p.online():
			waitingFor = max(waitingFor, "waiting for all peers to start")
		case !slices.Equal(p.hello.Founders, self.Founders):
			waitingFor = "waiting, since the peers were given different names in --peers"
		}
		all = append(all, p.hello)
	}
	slices.SortFunc(all, func(a, b hello) int { return strings.Compare(a.Name, b.Name) })
	withData := slices.DeleteFunc(slices.Clone(all), func(h hello) bool { return !h.HasData })
	switch {
	case waitingFor != "":
		n.explainWait(waitingFor)
	case slices.ContainsFunc(all, func(h hello) bool { return h.Refill }):
		n.explainWait("waiting for the group, since a node has set a damaged directory aside")
	case len(withData) > 1:
		n.explainWait("cannot found a group: more than one node has data, and only one's can be kept")
	case len(all) == 1 && !self.HasData && time.Since(n.started) < listenFor:
	case append(withData, all...)[0].ID == n.id:
		var members raftlog.Members
		for _, h := range all {
			members = append(members, raftlog.Member{Name: h.Name, ID: h.ID, Address: n.options.Peers[h.Name]})
		}
		return members
	}
	return nil
}

func (n *Node) explainWait(reason string) {
	if n.waiting != reason {
		n.waiting = reason
		n.logger.Info().Msg(reason)
	}
}

// found makes the node's data the group's first entry. The others get it as a snapshot.
func (n *Node) found(members raftlog.Members) {
	mark := raftlog.Mark{Group: nuid.Next(), Index: 1, Term: 1, Members: members}
	err := n.install(raftlog.State{Term: mark.Term}, &Install{Mark: mark, done: make(chan struct{})})
	n.step(func(*raft.RawNode) {
		if err == nil {
			err = n.startRaft()
		}
		if err != nil {
			n.fail(err)
			return
		}
		n.logger.Info().Str("group", mark.Group).Msg("founded the group")
		_ = n.raft.Campaign() // otherwise the election timer does
	})
}
