package server

import (
	"time"

	pb "go.etcd.io/raft/v3/raftpb"

	"example.org/broker/internal/command"
	"example.org/broker/internal/group"
)

const (
	// applyTime is how long replaying entries may keep a follower's clients waiting.
	applyTime = 2 * time.Millisecond
	applySize = 256 << 10

	errCatchingUp command.Error = "LOADING This node has yet to get the group's data."
	errNoLeader   command.Error = "MASTERDOWN The group has no leader that this node can reach."
)

// advanceGroup acts on what the group has done since the last round, and reports whether there is more to apply.
func (s *Server) advanceGroup() (more bool) {
	g := s.group
	s.cause = 0 // what is applied is committed
	if progress, news := g.Poll(); news {
		s.takeNews(progress)
	}
	if g.term == 0 && g.store.Ahead() {
		s.giveUp() // before any entry is applied on top
	}
	more = s.applyEntries()
	switch leading := g.progress.Leading; {
	case s.Store.Err() != nil:
		return false
	case g.term != 0 && (g.refused || leading != g.term && !more):
		s.stepDown()
		return true
	case g.term == 0 && leading != 0 && leading == g.appliedTerm && !more:
		s.takeLead()
	case g.term == 0 && (g.refused || g.forwardIsOverdue(s.now)):
		s.giveUp()
	case g.handOver != nil && !g.store.Ahead():
		g.handOver()
		g.handOver = nil
	}
	if g.term != 0 && !s.pause.active() {
		s.publishForwarded()
	}
	return more
}

func (s *Server) takeNews(news group.Progress) {
	g := s.group
	before := g.progress.Leading
	g.progress, g.forwarded = news, append(g.forwarded, news.Forwarded...)
	if news.Err != nil {
		s.Store.Abandon(news.Err)
	}
	if news.Damage != nil {
		s.refillIfPossible(news.Damage)
	}
	if g.barrier != 0 && news.Confirmed >= g.barrier {
		g.barrier = 0
		g.store.Confirm()
	}
	if news.Install != nil {
		s.install(news.Install)
	}
	if news.Leading != before && news.Leading == 0 && g.term == 0 {
		s.postponed.drain((*client).reconsider) // they waited for a lead that did not come
	}
	if news.Changes != g.changes {
		g.changes = news.Changes
		s.noteLeader()
	}
}

func (s *Server) install(install *group.Install) {
	g := s.group
	if g.term != 0 {
		s.stepDown()
	}
	s.giveUp()
	g.store.Install(install.Dir, install.Mark)
	if s.Store.Err() == nil {
		g.appliedTerm = install.Mark.Term
		g.SetApplied(install.Mark.Index)
		s.dataReplaced()
		install.Done()
	}
}

func (s *Server) applyEntries() (more bool) {
	g := s.group
	for start := time.Now(); g.store.Applied() < g.progress.Committed; {
		if g.term == 0 && s.Store.Congested() || s.Store.Err() != nil {
			return false // the store wakes the loop when its checkpoint is done
		}
		if time.Since(start) > applyTime {
			return true
		}
		entries, err := g.store.Log.Entries(g.store.Applied()+1, g.progress.Committed+1, applySize)
		s.Store.Abandon(err)
		for _, e := range entries {
			if g.term != 0 && e.GetTerm() != g.term {
				s.stepDown()
				break // the data may have gone back to an earlier entry
			}
			s.applyEntry(e)
		}
		g.SetApplied(g.store.Applied())
	}
	return false
}

func (s *Server) applyEntry(e *pb.Entry) {
	g, batch := s.group, e.Data
	if e.GetType() != pb.EntryNormal {
		batch = nil
	}
	if s.Store.Err() == nil {
		g.appliedTerm = e.GetTerm()
		g.store.Apply(e.GetIndex(), batch)
	}
	if g.term == 0 && len(batch) > 0 {
		s.tick() // the replay has set the keys' clock
		s.Keyspace.ServeWaiters()
	}
}

// propose is how the store commits a batch. One without records stands for reads, which must not be answered
// by a leader that has been deposed, or on a follower for the messages that it forwards.
func (s *Server) propose(batch []byte) {
	var err error
	switch g := s.group; {
	case g.term == 0 && len(batch) > 0: // a command's mistake, which must not set this node's data apart
		s.log.Error().Msg("a read has changed this follower's data, which is loaded again")
		err = group.ErrNotLeading
	case g.term == 0:
		err = s.forwardMessages()
	case len(batch) == 0:
		g.barrier, err = g.Barrier(g.term)
	default:
		err = g.Propose(g.term, batch)
	}
	if s.group.refused = err != nil; err != nil {
		s.poller.Wake()
	}
}

// takeLead needs every earlier leader's entries to be applied, which the first one of this term proves.
func (s *Server) takeLead() {
	g := s.group
	if s.giveUp(); g.store.Applied() < g.progress.Committed {
		return
	}
	g.term = g.progress.Leading
	g.store.Lead(true)
	s.setReadOnly(false)
	s.postponed.drain((*client).reconsider)
	s.log.Info().Uint64("term", g.term).Msg("leading the group")
}

// stepDown ends this server's lead. As Sentinel does, it closes the connections of those who took it for the
// leader, which makes their clients ask for the next.
func (s *Server) stepDown() {
	g := s.group
	s.log.Info().Uint64("term", g.term).Bool("discards_writes", g.store.Ahead()).Msg("no longer leading the group")
	for _, c := range s.clients {
		if !c.subscriber.Subscribed() && !c.anyRole && !c.monitoring && !c.quiet {
			c.stopWaiting()
			c.finish()
		}
	}
	g.term, g.barrier, g.forwarded = 0, 0, nil
	g.store.Lead(false)
	s.setReadOnly(true)
	s.giveUp()
	s.postponed.drain((*client).reconsider)
}

// giveUp forgets what is not committed, and closes the connections that waited for it. They cannot be told
// of a failure, because the group may yet commit it.
func (s *Server) giveUp() {
	g := s.group
	g.refused, g.relay = false, relay{}
	if g.store.Settled() {
		return
	}
	s.answered.drain((*client).settle)
	s.held.drain(func(c *client) {
		if c.release(); len(c.held) > 0 {
			c.send()
			c.close()
		}
	})
	ahead := g.store.Ahead()
	g.seenThrough = max(g.seenThrough, g.store.Applied())
	if g.store.GiveUp(); ahead && s.Store.Err() == nil {
		s.Keyspace.TouchAll() // waiters are tried once the entries since the checkpoint have been applied
	}
}

// isCatchingUp reports whether the data is older than some that this node has served, or is not the group's yet.
func (g *member) isCatchingUp() bool { return g.store.Applied() < max(g.seenThrough, 1) }

// isTakingOver reports whether Raft has made this node the leader, and it has entries to apply first.
func (g *member) isTakingOver() bool { return g.term == 0 && g.progress.Leading != 0 }

// dependsOnLead reports whether a command would fare better once this node has taken over.
func dependsOnLead(flags command.Flags) bool {
	return flags.Has(command.Write|command.ReadOnly|command.Scripted|command.Pausable) || !flags.Has(command.Loading|command.Fast)
}

// mayRunOnFollower refuses reads unless the client has said that they may be stale.
func (c *client) mayRunOnFollower(flags command.Flags) error {
	switch g := c.server.group; {
	case !flags.Has(command.ReadOnly | command.Scripted):
		return nil
	case !c.readsStale:
		return command.Error("READONLY This node is a follower. Send READONLY to read from it, or ask SENTINEL for the leader.")
	case g.isCatchingUp():
		return errCatchingUp
	}
	return nil
}
