package group

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"

	"example.org/broker/storage/raftlog"
)

// changeTime is how long a change of members or of the leader may take.
const changeTime = 5 * time.Second

// change is the context of an entry that changes the members, in JSON. It changes at most one vote:
// a member is removed, a learner is added, both of these, or a learner gets its vote.
type change struct {
	Remove uint64         `json:"remove,omitempty"`
	Add    raftlog.Member `json:"add,omitzero"`
}

// result returns the members after the change, unless it makes no sense for them. Since a change may
// be proposed twice, it is checked again when it is committed.
func (c change) result(before raftlog.Members) (raftlog.Members, error) {
	after := before.Without(c.Remove)
	switch known := after.WithID(c.Add.ID); {
	case c.Remove != 0 && len(after) == len(before):
		return nil, errors.New("there is no such member")
	case c.Remove != 0 && c.Remove == c.Add.ID:
		return nil, fmt.Errorf("%s has been replaced already", c.Add.Name)
	case len(after.Voters()) == 0:
		return nil, errors.New("the last member with a vote cannot be removed")
	case c.Add.ID == 0:
		return after, nil
	case c.Add.Learner && (known.ID != 0 || after.Named(c.Add.Name).ID != 0), !c.Add.Learner && !known.Learner:
		return nil, fmt.Errorf("%s is a member already", c.Add.Name)
	}
	return append(after.Without(c.Add.ID), c.Add), nil
}

func (c change) isMade(members raftlog.Members) bool {
	added := members.WithID(c.Add.ID)
	return members.WithID(c.Remove).ID == 0 && added.ID == c.Add.ID && (c.Add.Learner || !added.Learner)
}

// applyChange carries out a committed entry. n.mu must be held.
func (n *Node) applyChange(e *pb.Entry) {
	var c change
	var entry pb.ConfChange
	if err := errors.Join(proto.Unmarshal(e.Data, &entry), json.Unmarshal(entry.Context, &c)); err != nil {
		panic(fmt.Sprintf("entry %d: %v", e.GetIndex(), err))
	}
	members, err := c.result(n.members)
	if err != nil {
		return
	}
	if c.Remove != 0 {
		n.raft.ApplyConfChange(&pb.ConfChange{Type: pb.ConfChangeRemoveNode.Enum(), NodeId: &c.Remove})
		n.logger.Info().Str("member", n.members.WithID(c.Remove).Name).Msg("a member was removed")
	}
	if c.Add.Learner {
		n.raft.ApplyConfChange(&pb.ConfChange{Type: pb.ConfChangeAddLearnerNode.Enum(), NodeId: &c.Add.ID})
		n.logger.Info().Str("member", c.Add.Name).Msg("a learner was added")
	} else if c.Add.ID != 0 {
		n.raft.ApplyConfChange(&pb.ConfChange{Type: pb.ConfChangeAddNode.Enum(), NodeId: &c.Add.ID})
		n.logger.Info().Str("member", c.Add.Name).Msg("a learner has caught up, and votes")
	}
	n.members, n.changed = members, e.GetIndex()
	n.wakeWriter()
	n.log.SetMembers(e.GetIndex(), members)
	n.connectPeers()
	n.announceChange()
}

// Add makes the empty node at an address a learner. It gets its vote once it has caught up.
func (n *Node) Add(name, address string) error { return n.admit(0, name, address) }

// Replace puts an empty node in the place of the member with its name. The address may be empty if it stays.
func (n *Node) Replace(name, address string) error {
	old, err := n.member(name)
	if err != nil {
		return err
	}
	if address == "" {
		address = old.Address
	}
	return n.admit(old.ID, name, address)
}

// Remove takes a member out of the group. It returns once a majority of the rest would know that even after a
// crash: until then they may need the member's vote once more.
func (n *Node) Remove(name string) error {
	old, err := n.member(name)
	if err == nil {
		err = n.change(change{Remove: old.ID})
	}
	if err != nil {
		return err
	}
	return n.await(func(*raft.RawNode) (bool, error) {
		informed := slices.DeleteFunc(slices.Clone(n.members), func(m raftlog.Member) bool { return n.helloOf(m.ID).Commit < n.changed })
		return n.haveMajority(informed, n.members), nil
	})
}

func (n *Node) member(name string) (raftlog.Member, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if m := n.members.Named(name); m.ID != 0 {
		return m, nil
	}
	return raftlog.Member{}, fmt.Errorf("the group has no member %s", name)
}

func (n *Node) admit(inPlaceOf uint64, name, address string) error {
	ctx, end := context.WithCancel(n.ctx)
	defer end()
	switch _, them, err := n.dial(ctx, name, address, forControl); {
	case err != nil:
		return fmt.Errorf("cannot reach %s at %s: %w", name, address, err)
	case them.Group != "" || them.HasData:
		return fmt.Errorf("%s has data or has been in a group: start it on an empty directory", name)
	default:
		return n.change(change{Remove: inPlaceOf, Add: raftlog.Member{Name: name, ID: them.ID, Address: address, Learner: true}})
	}
}

// change proposes until the change is committed. Raft drops it while an earlier one is not.
func (n *Node) change(c change) error {
	n.changing.Lock()
	defer n.changing.Unlock()
	encoded, _ := json.Marshal(c) // it is our own struct
	var proposedAt time.Time
	return n.await(func(r *raft.RawNode) (bool, error) {
		switch {
		case !proposedAt.IsZero() && c.isMade(n.members):
			return true, nil
		case time.Since(proposedAt) < changeTime/10:
			return false, nil
		case n.progress.Leading == 0:
			return false, ErrNotLeading
		}
		after, err := c.result(n.members)
		if err == nil && !n.haveMajority(after, after) {
			err = errors.New("too few of the remaining members are online to make a majority")
		}
		if proposedAt = time.Now(); err == nil {
			_ = r.ProposeConfChange(&pb.ConfChange{Context: encoded}) // if it is dropped, it is proposed again
		}
		return false, err
	})
}

// haveMajority reports whether enough of some members are online to be a majority of all.
func (n *Node) haveMajority(some, all raftlog.Members) bool {
	online := slices.DeleteFunc(some.Voters(), func(m raftlog.Member) bool { return m.ID != n.id && !n.peerWithID(m.ID).online() })
	return len(online) > len(all.Voters())/2
}

// await polls a condition, with n.mu held, until it holds or fails, or changeTime has passed.
func (n *Node) await(condition func(*raft.RawNode) (bool, error)) (err error) {
	ctx, end := context.WithTimeout(n.ctx, changeTime)
	defer end()
	for met := false; ; {
		if n.step(func(r *raft.RawNode) { met, err = condition(r) }); met || err != nil {
			return err
		}
		if !sleep(ctx, tick/4) {
			return errors.New("timed out, and it may yet take effect")
		}
	}
}

// HandOver gives the lead to the member with a name or, if that is empty, to the one that is furthest ahead.
// Batches that are proposed meanwhile are refused, but none after it has failed.
func (n *Node) HandOver(name string) error {
	defer n.step(func(r *raft.RawNode) {
		if r.BasicStatus().LeadTransferee != 0 {
			r.TransferLeader(n.id) // which calls it off
		}
	})
	var heir raftlog.Member
	return n.await(func(r *raft.RawNode) (bool, error) {
		status := r.BasicStatus()
		switch {
		case heir.ID != 0 && status.Lead != 0 && status.Lead != n.id:
			return true, nil
		case heir.ID != 0 && status.Lead == n.id && status.LeadTransferee == 0:
			heir = raftlog.Member{} // Raft gives up after an election timeout, which one that is behind may need
		case heir.ID != 0:
			return false, nil
		case n.progress.Leading == 0:
			return false, ErrNotLeading
		}
		logs := withProgress(r)
		for _, m := range n.members.Voters() {
			if (name == "" || m.Name == name) && n.peerWithID(m.ID).online() && (heir.ID == 0 || logs[m.ID].Match > logs[heir.ID].Match) {
				heir = m
			}
		}
		if heir.ID == 0 {
			return false, errors.New("no such follower with a vote is online")
		}
		r.TransferLeader(heir.ID)
		return false, nil
	})
}
