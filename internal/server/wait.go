package server

import (
	"errors"
	"slices"

	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
	"example.org/broker/keyspace"
	"example.org/broker/storage"
)

var waitCommands = family{Group: "generic", Category: "connection", Commands: []def{
	{
		Name: "wait", Syntax: "numreplicas timeout", Summary: "Waits for replicas to have the connection's writes.",
		Arity: 3, Flags: command.Blocking, Run: (*client).waitForCopies,
	},
	{
		Name: "waitaof", Syntax: "numlocal numreplicas timeout", Summary: "Waits until the connection's writes are synced to disk, and starts a sync if they are not.",
		Arity: 4, Flags: command.Blocking, Run: (*client).waitForSync,
	},
}}

func (c *client) save() error {
	if s := c.server; s.group != nil { // the loop must go on, to hear of the commit
		answer := c.answerLater()
		s.Store.RequestSnapshot(func() {}, func(snapshot *storage.Snapshot) {
			snapshot.Close()
			answer(nil)
		})
		return c.call.Block(keyspace.Wait{})
	}
	if err := c.server.Store.Checkpoint(); err != nil {
		return command.Error("ERR " + err.Error())
	}
	c.server.unsavedChanges()
	c.out.OK()
	return nil
}

func (c *client) waitForCopies() error {
	wanted, err := command.Int(c.call.Args[1])
	switch {
	case err != nil:
		return err
	case c.server.group != nil:
		return c.waitForFollowers(wanted)
	}
	return c.waitForReplicas(wanted)
}

// waitForReplicas is WAIT on a single node. It waits for all changes so far, whoever made them.
func (c *client) waitForReplicas(wanted int64) error {
	s, rs := c.server, &c.server.replicas
	if !c.call.Retried {
		c.wait.offset, c.wait.replicas = rs.lastChange, wanted
	}
	err := c.answerOrWait(s.replicasAt(c.wait.offset) >= wanted, func() { c.out.Int64(s.replicasAt(c.wait.offset)) })
	if c.wait.answer != nil && !slices.Contains(rs.awaiting, c) {
		rs.awaiting = append(rs.awaiting, c)
	}
	return err
}

func (s *Server) replicasAt(offset int64) int64 {
	return s.countReplicas(func(link *replicaLink) bool { return link.acked >= offset })
}

func (s *Server) answerWaits() {
	s.replicas.awaiting = slices.DeleteFunc(s.replicas.awaiting, func(c *client) bool {
		waits := c.wait.active() && c.wait.command.Name == "wait"
		return !waits || s.replicasAt(c.wait.offset) >= c.wait.replicas && c.retry()
	})
}

// waitForFollowers is WAIT in a group. A majority has each write before its reply, so it matters only for more than that.
func (c *client) waitForFollowers(wanted int64) error {
	const lookEvery = 2 // milliseconds
	s, w := c.server, &c.wait
	if err := c.mustLead(); err != nil {
		return err
	}
	if !c.call.Retried {
		w.batch, w.entry = min(c.needs, s.Store.Latest()), 0
	}
	have := func() (count int64) {
		if w.entry == 0 && w.batch <= s.Store.Committed() {
			w.entry = s.group.store.Applied()
		}
		for _, m := range s.group.Status().Members {
			if w.entry != 0 && !m.Self && m.Stored >= w.entry {
				count++
			}
		}
		return count
	}
	err := c.answerOrWait(have() >= wanted, func() { c.out.Int64(have()) })
	if errors.Is(err, keyspace.ErrBlocked) {
		c.call.Wait.RetryAt = s.Keyspace.Now + lookEvery
	}
	return err
}

func (c *client) waitForSync() error {
	local, err := command.IntBetween(c.call.Args[1], 0, 1)
	if err != nil {
		return err
	}
	replicas, err := command.IntAtLeast(c.call.Args[2], 0, command.ErrNotPositive)
	if err != nil {
		return err
	}
	s := c.server
	if !c.call.Retried {
		c.wait.batch = min(c.needs, s.Store.Latest())
	}
	synced := s.isSynced(c.wait.batch)
	err = c.answerOrWait((synced || local == 0) && replicas == 0, func() {
		c.out.Array(2)
		c.out.Flag(s.isSynced(c.wait.batch))
		c.out.Int(0)
	})
	if c.wait.answer != nil && !synced {
		s.awaitingSync.add(c)
	}
	return err
}

// isSynced reports whether a batch is on stable storage by the time that a reply which needs it leaves.
func (s *Server) isSynced(batch uint64) bool {
	open, _ := s.Store.OpenBatch()
	return batch <= s.Store.Synced() || batch == open && s.config.AppendFsync == config.FsyncAlways
}

// checkSync looks after a client that was left waiting by WAITAOF. One sync serves all who wait.
func (c *client) checkSync() {
	switch s := c.server; {
	case c.wait.answer == nil:
	case s.isSynced(c.wait.batch):
		c.retry()
	default:
		s.awaitingSync.add(c)
		if !s.syncing && c.wait.batch <= s.Store.Committed() {
			s.syncing = true
			s.Store.Sync(func() { s.poller.Post(func() { s.syncing = false }) })
		}
	}
}

// answerOrWait ends a command whose last argument is a time-out, and that answers alike after that.
func (c *client) answerOrWait(done bool, answer func()) error {
	timeout, err := command.Milliseconds(c.call.Args[len(c.call.Args)-1], c.server.Keyspace.Now)
	if err != nil {
		return err
	}
	if done || !c.call.CanBlock {
		answer()
		return nil
	}
	c.wait.answer = answer
	return c.call.Block(keyspace.Wait{Timeout: timeout})
}
