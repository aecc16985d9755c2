package server

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"net"
	"strconv"
	"strings"
	"sync/atomic"

	"example.org/broker/internal/acl"
	"example.org/broker/internal/command"
	"example.org/broker/internal/inproc"
	"example.org/broker/internal/transport"
	"example.org/broker/keyspace"
)

// namesPerTurn is how many names of a listing are taken between other clients' commands.
const namesPerTurn = 1024

const errQuiet command.Error = "ERR This connection only reads"

// insiders implements inproc.Server.
type insiders struct {
	server  *Server
	running atomic.Bool
}

// inProcess returns the way in for the other goroutines of this process.
func (s *Server) inProcess() *insiders {
	in := &insiders{server: s}
	s.poller.Post(func() { in.running.Store(true) })
	return in
}

// onLoop has the loop call f. If it returns an error of its own, f may still run later.
func onLoop[T any](ctx context.Context, in *insiders, f func() (T, error)) (none T, _ error) {
	if !in.running.Load() {
		return none, inproc.ErrLoading
	}
	var result T
	failure := make(chan error, 1)
	in.server.poller.Post(func() {
		var err error
		result, err = f()
		failure <- err
	})
	select {
	case err := <-failure:
		if err != nil {
			return none, inproc.Error(err.Error())
		}
		return result, nil
	case <-ctx.Done():
		return none, ctx.Err()
	case <-in.server.done:
		return none, inproc.ErrClosed
	}
}

// Attach admits a client even at maxclients, which is when an operator needs to look.
func (in *insiders) Attach(ctx context.Context, conn net.Conn, caller inproc.Caller, options inproc.Options) (inproc.Grant, error) {
	return onLoop(ctx, in, func() (inproc.Grant, error) {
		s := in.server
		if !isLocal(caller.Remote) && s.isProtected() { // welcome would wait for the pipe to take its refusal
			s.stats.rejectedConnections++
			return inproc.Grant{}, command.Error(errProtectedMode)
		}
		c := s.welcome(conn)
		if c == nil {
			return inproc.Grant{}, inproc.ErrClosed
		}
		s.stats.connections-- // there is one for each HTTP request
		c.name, c.out.RESP3 = options.Name, true
		if err := c.logInCaller(caller); err != nil {
			c.close()
			return inproc.Grant{}, err
		}
		if options.Quiet {
			c.quiet, c.unrestricted, c.call.NoTouch, c.conn = true, false, true, uncounted{c.conn, &s.stats}
		}
		return inproc.Grant{User: c.user.Name, Rights: strings.Join(c.user.Describe(), " ")}, nil
	})
}

func (c *client) logInCaller(caller inproc.Caller) error {
	if login := caller.Login; login != nil {
		user := c.server.users.AuthenticateDigest(login.User, login.Password)
		if user == nil {
			c.logRefusal(acl.DeniedAuth, []byte("AUTH"), []byte(login.User))
			return errWrongPass
		}
		c.become(user, true)
	} else if c.logInByCertificate(caller.Chains); !c.authenticated {
		return errNoAuth
	}
	return nil
}

// runQuietly is run for a quiet client.
func (c *client) runQuietly(cmd *entry) (blocked bool) {
	s, start := c.server, c.out.Mark()
	counts := &s.Keyspace.Stats
	hits, misses := counts.Hits, counts.Misses
	err := cmd.Run(c)
	counts.Hits, counts.Misses = hits, misses
	s.tick()
	if c.parked {
		c.out.Rewind(start)
	} else if blocked = errors.Is(err, keyspace.ErrBlocked); err != nil && !blocked {
		c.out.Rewind(start)
		c.out.Error(c.checkDamage(cmd, err))
	}
	return blocked
}

// uncounted takes a quiet client's bytes out of the totals to which they are about to be added.
type uncounted struct {
	transport.Conn
	stats *stats
}

func (u uncounted) Read(p []byte) (int, error) {
	n, err := u.Conn.Read(p)
	u.stats.bytesIn -= int64(n)
	return n, err
}

func (u uncounted) Write(pieces [][]byte) (int, error) {
	n, err := u.Conn.Write(pieces)
	u.stats.bytesOut -= int64(n)
	return n, err
}

func (in *insiders) List(ctx context.Context, user string, listing inproc.Listing, limit int) (names []string, _ error) {
	s := in.server
	var next func() (string, bool) // made on the loop, since a coroutine may be tied to its maker's thread
	stop := func() {}
	defer s.poller.Post(func() { stop() })
	for len(names) < limit {
		wanted := min(namesPerTurn, limit-len(names))
		some, err := onLoop(ctx, in, func() (some []string, _ error) {
			if err := s.mayList(user, listing); err != nil {
				return nil, err
			}
			if next == nil {
				next, stop = iter.Pull(s.namesIn(listing))
			}
			for name, ok := next(); ok; name, ok = next() {
				if some = append(some, name); len(some) == wanted {
					break
				}
			}
			return some, nil
		})
		if names = append(names, some...); len(some) < wanted {
			return names, err
		}
	}
	return names, nil
}

func (s *Server) mayList(name string, listing inproc.Listing) error {
	user := s.users.Get(name)
	if user == nil {
		return errNoAuth
	}
	words := bytes.Fields([]byte(listing))
	cmd, err := s.commands.Resolve(words)
	if err != nil {
		return err
	}
	if verdict := user.Check(s.users.Catalog.Command(cmd.Index), words); verdict.Reason != acl.Allowed {
		return command.Error("NOPERM " + explain(user, verdict))
	}
	return nil
}

// namesIn may be advanced only by the loop.
func (s *Server) namesIn(listing inproc.Listing) iter.Seq[string] {
	switch listing {
	case inproc.Channels, inproc.ShardChannels:
		return s.hub.Channels(listing == inproc.ShardChannels)
	case inproc.AwaitedLists:
		return s.Keyspace.WaitedFor(keyspace.List)
	}
	return func(yield func(string) bool) {
		for id, c := range s.clients {
			if !c.quiet && !yield(strconv.FormatInt(id, 10)) {
				return
			}
		}
	}
}
