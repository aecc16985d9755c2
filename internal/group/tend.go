package group

import (
	"slices"
	"time"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/tracker"

	"example.org/broker/storage/raftlog"
)

type progress = tracker.Progress

const (
	tendInterval = 5 * tick

	// The leader keeps this much of its log for a member that is behind. Beyond it, the member needs a snapshot.
	keptWhileOffline = 1 << 30
	keptWhileOnline  = 16 << 30

	// caughtUp is how far behind a learner may be when it gets its vote.
	caughtUp = 8 << 20

	// stalledAfter is for how many election timeouts the leader's disk may hold up an entry that a follower has stored.
	stalledAfter = 4
)

// tend does what the node does of its own accord: it founds the group, or looks after its members.
func (n *Node) tend() {
	disk := diskWatch{patience: stalledAfter * n.options.ElectionTimeout}
	for again := true; again; again = sleep(n.ctx, tendInterval) {
		var founders raftlog.Members
		var due *change
		var stalled bool
		n.step(func(r *raft.RawNode) {
			n.connectPeers()
			if n.group == "" {
				founders = n.founders()
			}
			logs := withProgress(r)
			n.log.Keep(n.wants(logs))
			due = n.dueChange(logs)
			stored, _ := n.log.LastIndex() // it never fails
			stalled = disk.isStalled(stored, n.hasHeirBeyond(stored, logs))
		})
		switch {
		case founders != nil:
			n.found(founders)
		case stalled:
			n.logger.Warn().AnErr("failure", n.HandOver("")).Msg("handing over the lead, since the disk has stalled")
		case due != nil:
			if err := n.change(*due); err != nil {
				n.logger.Debug().Err(err).Str("member", due.Add.Name).Msg("cannot change a member yet")
			}
		}
	}
}

// diskWatch notices a leader whose disk hangs. Its heartbeats go on, so no follower calls an election, but it
// answers nothing before it has stored it.
type diskWatch struct {
	patience time.Duration
	stored   uint64
	since    time.Time
}

func (w *diskWatch) isStalled(stored uint64, holdsUp bool) bool {
	if !holdsUp || stored != w.stored {
		w.stored, w.since = stored, time.Now()
	}
	return time.Since(w.since) > w.patience
}

// hasHeirBeyond reports whether a follower has stored more than this leader, and could lead without it.
func (n *Node) hasHeirBeyond(stored uint64, logs map[uint64]progress) bool {
	others := n.members.Without(n.id)
	return slices.ContainsFunc(others.Voters(), func(m raftlog.Member) bool { return logs[m.ID].Match > stored }) && n.haveMajority(others, n.members)
}

func (n *Node) wants(logs map[uint64]progress) (wanted []raftlog.Want) {
	for id, log := range logs {
		switch {
		case !n.peerWithID(id).online():
			wanted = append(wanted, raftlog.Want{Index: log.Match, Bytes: keptWhileOffline})
		case log.State == tracker.StateReplicate:
			wanted = append(wanted, raftlog.Want{Index: log.Match, Bytes: keptWhileOnline})
		default: // where it will go on is not known yet
			wanted = append(wanted, raftlog.Want{Bytes: keptWhileOnline})
		}
	}
	return wanted
}

// dueChange finds a learner that has caught up, or a member that has given up its damaged directory. That one
// comes back as a new learner, because it no longer knows what it has promised.
func (n *Node) dueChange(logs map[uint64]progress) *change {
	for _, m := range n.members {
		switch p := n.peers[m.Name]; {
		case len(logs) == 0 || !p.online():
		case p.hello.ID != m.ID && p.hello.Refill:
			return &change{Remove: m.ID, Add: raftlog.Member{Name: m.Name, ID: p.hello.ID, Address: p.address, Learner: true}}
		case m.Learner && logs[m.ID].State == tracker.StateReplicate && p.hello.Group != "" && n.log.SizeAfter(logs[m.ID].Match) < caughtUp:
			m.Learner = false
			return &change{Add: m}
		}
	}
	return nil
}
