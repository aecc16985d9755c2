package server

import (
	"context"
	"fmt"
	"os"

	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
	"example.org/broker/internal/engine"
	"example.org/broker/internal/replica"
	"example.org/broker/keyspace"
)

var followCommands = family{Group: "server", Commands: []def{
	{
		Name: "replicaof", Syntax: "<host port | NO ONE>",
		Summary: "Follows a Redis or Valkey, whose data replaces all of this server's; or cuts over, once all that has arrived is durable.",
		Arity:   3, Flags: changesRole, Run: (*client).replicaOf,
	},
	{Name: "slaveof", Syntax: "<host port | NO ONE>", Summary: "Is the older name of REPLICAOF.", Arity: 3, Flags: changesRole, Run: (*client).replicaOf},
}}

const changesRole = command.Admin | command.NoScript | command.Stale | command.NoMulti

// follower is a server's state while it follows a master. The stored part is the engine's Upstream.
type follower struct {
	link   *replica.Link // nil unless it follows
	cancel context.CancelFunc
	ended  chan struct{} // closed when the latest link has stopped using the disk

	answers []func(error) // for those who wait for the cut-over, while one is at work
	warned  bool          // a cut-over was refused because the link has halted
}

func (s *Server) incomingDir() string { return engine.IncomingDir(engine.DataDir(s.config.Dir)) }

// resumeFollowing gives a server that starts the role that it had. The setting counts only when it is new:
// one that was left in a unit file after the cut-over would throw away all writes since.
func (s *Server) resumeFollowing() {
	if err := os.RemoveAll(s.incomingDir()); err != nil {
		s.log.Warn().Err(err).Msg("cannot delete an unfinished import")
	}
	u, configured := s.Upstream(), string(s.config.Following.Master)
	if u.Master != "" && u.Store != s.Store.ID() {
		u = u.WithoutMaster()
	}
	if configured != "" && configured != u.Configured && configured != u.Left {
		u.Master, u.Store = configured, s.Store.ID()
	}
	if configured != "" && configured != u.Master {
		s.log.Warn().Str("replicaof", configured).Msg("the setting is ignored, since REPLICAOF has overridden it")
	}
	u.Configured = configured
	s.SetUpstream(u)
	if s.config.Following.Master = config.MasterAddress(u.Master); u.Master != "" {
		s.startLink()
	}
}

// startLink follows the stored master, in place of any other.
func (s *Server) startLink() {
	f := &s.follower
	if f.cancel != nil {
		f.cancel()
	}
	log := s.log.With().Str("master", s.Upstream().Master).Logger()
	log.Info().Msg("read-only, to follow a master")
	s.setReadOnly(true)

	ctx, cancel := context.WithCancel(context.Background())
	link, previous, ended := replica.NewLink(newMasterHost(s), s.incomingDir(), log), f.ended, make(chan struct{})
	*f = follower{link: link, cancel: cancel, ended: ended}
	go func() {
		defer close(ended)
		if previous != nil {
			<-previous
		}
		link.Run(ctx)
	}()
}

// stopFollowing is for a server whose loop has ended.
func (s *Server) stopFollowing() {
	if f := &s.follower; f.link != nil {
		f.cancel()
		<-f.ended
	}
}

func (c *client) replicaOf() error {
	s, f := c.server, &c.server.follower
	if s.group != nil {
		return command.Error("ERR REPLICAOF is not allowed in a group: move the data to a single node, and make that its first member")
	}
	var master config.MasterAddress
	if master.Set(string(c.call.Args[1])+" "+string(c.call.Args[2])) != nil {
		if _, err := command.IntBetween(c.call.Args[2], 1, 65535); err != nil {
			return command.Error("ERR Invalid master port")
		}
		return command.Error("ERR Invalid master host")
	}
	c.seesData()
	switch u := s.Upstream(); {
	case master == "":
		return c.cutOver()
	case f.answers != nil:
		return command.Error("ERR REPLICAOF NO ONE is still at work")
	case string(master) == u.Master && f.link.Status().State != replica.Halted:
		c.out.Status("OK Already connected to specified master")
	default:
		u.Master, u.Store = string(master), s.Store.ID()
		s.SetUpstream(u)
		s.config.Following.Master = master
		s.startLink()
		c.out.OK()
	}
	return nil
}

// cutOver has the client wait until the server takes writes.
func (c *client) cutOver() error {
	s, f := c.server, &c.server.follower
	if f.link == nil {
		c.out.OK()
		return nil
	}
	if f.answers == nil {
		if status := f.link.Status(); status.State != replica.Connected {
			s.log.Warn().AnErr("cause", status.Err).Msg("cutting over while the link is down: the data may lack the master's latest writes, or all of them")
		}
		f.link.Finish()
		go s.finishCutOver(*f)
	}
	f.answers = append(f.answers, c.answerLater())
	return c.call.Block(keyspace.Wait{})
}

// finishCutOver runs beside the loop. It fails only if the server stops, and then the role that is stored counts.
func (s *Server) finishCutOver(f follower) {
	<-f.ended
	var refusal error
	ctx := context.Background()
	if status := f.link.Status(); status.State == replica.Halted && !f.warned {
		refusal = fmt.Errorf("the link has halted, so the master's later writes are missing here; "+
			"to cut over all the same, send this again. The cause: %w", status.Err)
	} else {
		_ = s.untilSynced(ctx, func() {
			s.log.Info().Int64("offset", s.Upstream().Offset).Msg("cut over: no longer following the master")
			s.SetUpstream(s.Upstream().WithoutMaster())
		})
	}
	_ = s.between(ctx, func() progress {
		for _, answer := range s.follower.answers {
			answer(refusal)
		}
		if refusal != nil {
			s.follower.answers, s.follower.warned = nil, true
		} else {
			f.cancel()
			s.follower, s.config.Following.Master = follower{}, ""
			s.setReadOnly(false)
		}
		return finished
	})
}
