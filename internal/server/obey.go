package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"example.org/broker/internal/command"
	"example.org/broker/internal/engine"
	"example.org/broker/internal/replica"
	"example.org/broker/keyspace"
)

// obeyTime is how long the master's commands may keep clients waiting.
const obeyTime = 2 * turnTime

// masterHost is the server as a link to a master sees it.
//
// The master's commands run as those of a client without a connection, through the usual handlers, and so
// reach the journal, subscribers and blocked readers. No policy bears on them: a full sync brings none, and
// none can be set while the server is read-only.
type masterHost struct {
	*Server
	client *client
	// resolved has the commands of one transaction.
	resolved []*entry
}

func newMasterHost(s *Server) *masterHost {
	c := &client{server: s, addr: strings.Replace(s.Upstream().Master, " ", ":", 1), name: "master"}
	c.access = access{unrestricted: true, authenticated: true, user: s.users.Get(defaultUser)}
	c.call = keyspace.Call{Reply: &c.out}
	c.transaction.open = true // if a stop cuts a script short, what went before it must not be stored
	return &masterHost{Server: s, client: c}
}

func (h *masterHost) Terms(ctx context.Context) (terms replica.Terms, err error) {
	err = h.between(ctx, func() progress {
		terms.Config, terms.Upstream = h.config.Clone(), h.Upstream()
		return finished
	})
	if err == nil && terms.Config.Following.TLS {
		terms.TLS, err = masterTLS(&terms.Config)
	}
	return terms, err
}

func (h *masterHost) Adopt(ctx context.Context, dir string) (err error) {
	stopped := h.between(ctx, func() progress {
		err = h.adopt(dir)
		return finished
	})
	return cmp.Or(stopped, err)
}

func (h *masterHost) Durable(ctx context.Context) (offset int64, err error) {
	err = h.untilSynced(ctx, func() { offset = h.Upstream().Offset })
	return offset, err
}

func (h *masterHost) Surplus() int64 { return h.Store.Surplus() }

func (h *masterHost) Apply(ctx context.Context, history string, commands []replica.Command) (err error) {
	var size int
	for i := range commands {
		size += sizeOf(commands[i].Args)
	}
	stopped := h.between(ctx, func() progress {
		// Dropping the link keeps the place, and the master's backlog may cover the time until there is room.
		if short := h.Store.CanAdd(size); short != "" {
			err = errors.New("short of " + short + " to store the master's writes")
			return finished
		}
		if h.Store.Congested() {
			return stalled
		}
		// The place is recorded in the same batch as the commands that led there.
		u := h.Upstream()
		u.History = history
		if commands, err = h.obey(&u.Position, commands); err != nil {
			u.Position = engine.Position{}
		}
		if h.SetUpstream(u); err != nil || len(commands) == 0 {
			return finished
		}
		return unfinished
	})
	return cmp.Or(stopped, err)
}

// obey runs whole transactions for a while, moves the place on, and returns the commands that are left.
func (h *masterHost) obey(at *engine.Position, commands []replica.Command) (_ []replica.Command, err error) {
	c, now := h.client, h.Keyspace.Now
	c.call.DB = h.Keyspace.DB(at.DB)
	for until := h.now + obeyTime; len(commands) > 0 && h.now < until && err == nil && !h.stopping; {
		size := 1
		for !commands[size-1].Last {
			size++
		}
		c.seesData()
		h.current, h.readOnly, h.scripts.outOfMemory = c, false, false
		h.Keyspace.Obey(func() { err = h.runTransaction(commands[:size], now) })
		h.current, h.readOnly, h.Keyspace.Now, c.call.Args = nil, true, now, nil
		h.Keyspace.ServeWaiters()
		at.Offset, at.DB, commands = commands[size-1].End, c.call.DB.Index(), commands[size:]
	}
	h.now = time.Since(h.started)
	return commands, err
}

// runTransaction runs none of the commands if one is unknown. As with EXEC, one that fails does not stop the others.
func (h *masterHost) runTransaction(commands []replica.Command, now int64) (failure error) {
	h.resolved = h.resolved[:0]
	for i := range commands {
		cmd, err := h.resolveForMaster(commands[i].Args)
		if err != nil {
			return refusal(commands[i].Args, err.Error())
		}
		h.resolved = append(h.resolved, cmd)
	}
	c := h.client
	for i, cmd := range h.resolved {
		if cmd == nil {
			continue
		}
		given, failed := &commands[i], &h.stats.commands[cmd.Index].failed
		before := *failed
		h.Keyspace.Now = given.Time(now)
		if c.call.Args = given.Args; given.Prepare != nil {
			_ = runOnKeys(c, given.Prepare)
		}
		c.run(cmd, given.Args)
		if *failed == before {
			c.out.Discard(c.out.Len())
		} else if failure = cmp.Or(failure, h.judgeFailure(cmd, given)); cmd.Name == "select" {
			break // the others would land in the wrong database
		}
	}
	return failure
}

func (h *masterHost) resolveForMaster(args [][]byte) (*entry, error) {
	if args == nil {
		return nil, nil
	}
	cmd, err := h.commands.Resolve(args)
	switch {
	case cmd == nil:
		return nil, errors.New("the broker lacks that command")
	case err != nil:
		return nil, err
	case cmd.Flags.Has(command.Write|command.ReadOnly|command.Scripted|command.Pausable) && cmd.Name != "migrate",
		cmd.Name == "select", cmd.Name == "script|load", cmd.Name == "script|flush":
		return cmd, nil
	}
	return nil, errors.New("it is not about data")
}

// judgeFailure takes the error that a command has answered, and returns it unless the stream can go on.
func (h *masterHost) judgeFailure(cmd *entry, given *replica.Command) error {
	answer := strings.TrimSpace(strings.TrimPrefix(string(h.client.out.Drain(nil)), "-"))
	switch {
	case cmd.Flags.Has(command.Scripted):
		// Redis 6.2 can send scripts. This one may have failed there too, or we lost its text in a restart.
		return fmt.Errorf("a script of the master failed, so a full sync follows: %.300s", answer)
	case given.Advisory:
		h.log.Warn().Str("error", answer).Str("command", cmd.Name).Msg("a producer's idempotent ID from the master is not remembered")
		return nil
	}
	return refusal(given.Args, answer)
}

// refusal names a command and its key, but none of its values.
func refusal(args [][]byte, reason string) error {
	return replica.Refusal(fmt.Sprintf("cannot apply the master's %.60q: %.300s", args[:min(len(args), 2)], reason))
}
