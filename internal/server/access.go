package server

import (
	"crypto/tls"
	"errors"
	"sync/atomic"

	"example.org/broker/internal/acl"
	"example.org/broker/internal/command"
	"example.org/broker/internal/resp"
	"example.org/broker/internal/transport"
)

const defaultUser = acl.DefaultUser

// A guest is a client that has never logged in. These bound what it can make the server hold.
const (
	guestReadSize = 4 << 10
	guestRequest  = resp.MaxGuestBulk + 1<<10
	guestReplies  = 16 << 10
)

const (
	errNoAuth    command.Error = "NOAUTH Authentication required."
	errWrongPass command.Error = "WRONGPASS invalid username-password pair or user is disabled."
)

// guard is the server's users and certificates.
type guard struct {
	users    *acl.Users
	refusals acl.Log
	denials  [acl.Reasons]int64

	tls        *tls.Config
	sharedTLS  atomic.Pointer[tls.Config] // the same, for other goroutines
	handshakes int                        // under way
}

// access is who a client is.
type access struct {
	// unrestricted clients are logged in and may do everything. It is all that their commands look at.
	unrestricted  bool
	authenticated bool
	quiet         bool      // see inproc.Options
	local         bool      // it came over loopback or a Unix socket
	user          *acl.User // the default one until it is authenticated
}

// guestConn is a guest's connection, which is read in small pieces.
type guestConn struct {
	transport.Conn
	client *client
}

func (g guestConn) Read(p []byte) (int, error) {
	if len(g.client.pending()) > guestRequest {
		return 0, errors.New("too much input before AUTH")
	}
	return g.Conn.Read(p[:min(len(p), guestReadSize)])
}

// checkAccess refuses a command that the client's user may not run. cmd is nil for an unknown one, and
// resolveErr says what is wrong with the request so far; it is returned unless another error goes first.
func (c *client) checkAccess(cmd *entry, args [][]byte, resolveErr error) error {
	if c.unrestricted {
		return resolveErr
	}
	return c.checkRights(cmd, args, resolveErr)
}

func (c *client) checkRights(cmd *entry, args [][]byte, resolveErr error) error {
	if _, guest := c.conn.(guestConn); guest && c.out.Len() > guestReplies {
		c.server.stats.outputLimitDisconnections++
		c.finish()
		return errNoAuth
	}
	switch {
	case resolveErr != nil:
		return resolveErr
	case !c.authenticated && !cmd.Flags.Has(command.NoAuth):
		return errNoAuth
	case c.quiet && cmd.Flags.Has(command.Write|command.Scripted):
		return errQuiet
	}
	if verdict := c.check(cmd, args); verdict.Reason != acl.Allowed {
		return c.deny(cmd, verdict)
	}
	return nil
}

func (c *client) check(cmd *entry, args [][]byte) acl.Verdict {
	return c.user.Check(c.server.users.Catalog.Command(cmd.Index), args)
}

// deny logs a refusal, and returns its reply. That names no key or channel, as in Redis.
func (c *client) deny(cmd *entry, verdict acl.Verdict) error {
	if verdict.Reason == acl.DeniedSortPattern {
		return command.Error("ERR " + explain(c.user, verdict))
	}
	inExec := c.server.current == c && !c.call.InScript
	if c.server.current != c {
		c.lastCommand = cmd
	}
	c.logRefusal(verdict.Reason, verdict.Object, []byte(c.user.Name))
	switch {
	case inExec:
		return command.Error("NOPERM ACLs rules changed between the moment the transaction was accumulated and the EXEC call. " +
			"This command is no longer allowed for the following reason: no permission to " + map[acl.Reason]string{
			acl.DeniedCommand: "execute the command or subcommand",
			acl.DeniedKey:     "touch the specified keys",
			acl.DeniedChannel: "access one of the channels used as arguments",
		}[verdict.Reason])
	case verdict.Reason == acl.DeniedCommand:
		return command.Error("NOPERM " + explain(c.user, verdict))
	}
	return command.Error("NOPERM No permissions to access a " + verdict.Reason.String())
}

func explain(user *acl.User, verdict acl.Verdict) string {
	object := string(verdict.Object)
	switch verdict.Reason {
	case acl.DeniedSortPattern:
		return object + " option of SORT denied due to insufficient ACL permissions."
	case acl.DeniedCommand:
		return "User " + user.Name + " has no permissions to run the '" + object + "' command"
	}
	return "User " + user.Name + " has no permissions to access the '" + object + "' " + verdict.Reason.String()
}

func (c *client) logRefusal(reason acl.Reason, object, username []byte) {
	if c.quiet {
		return
	}
	s := c.server
	s.denials[reason]++
	clip := func(text []byte) string { return string(text[:min(len(text), acl.MaxLogged)]) }
	refusal := acl.Refusal{Reason: reason, Context: "toplevel", Object: clip(object), Username: clip(username)}
	if c.call.InScript {
		refusal.Context = "lua"
	} else if c.transaction.open {
		refusal.Context = "multi"
	}
	description := c.describe()
	s.refusals.Add(refusal, description[:len(description)-len("\n")], s.Keyspace.Now, s.config.ACLLogMaxLen)
}

func (c *client) authenticate(name, password []byte) error {
	user := c.server.users.Authenticate(string(name), password)
	if user == nil {
		c.logRefusal(acl.DeniedAuth, c.call.Args[0], name)
		return errWrongPass
	}
	c.become(user, true)
	c.review()
	return nil
}

// logOut gives the client the rights of a new connection.
func (c *client) logOut() {
	user := c.server.users.Default()
	c.become(user, user.Open())
}

func (c *client) become(user *acl.User, authenticated bool) {
	c.user, c.authenticated, c.unrestricted = user, authenticated, authenticated && !c.quiet && user.Unrestricted()
	c.parser.Guest, c.parser.MaxBulk = !authenticated, c.server.config.MaxBulk
	if guest, ok := c.conn.(guestConn); ok && authenticated {
		c.conn = guest.Conn
	}
}

// reviewClients must follow any change to the users.
func (s *Server) reviewClients() {
	if !s.users.Default().NeedsPassword() {
		s.config.RequirePass = ""
	}
	for _, c := range s.clients {
		c.review()
	}
}

// review holds a client to its user's present rights, in what it is doing as well as what it does next.
func (c *client) review() {
	s := c.server
	letIn := !c.authenticated && c.user.Open()
	c.become(c.user, c.authenticated || letIn)
	switch {
	case s.users.Get(c.user.Name) != c.user,
		letIn && !c.local && s.isProtected(),
		c.monitoring && c.check(s.commands.Named("monitor"), nil).Reason != acl.Allowed,
		!c.subscriber.Every(c.user.MayReceive):
		c.expel()
	case c.wait.active():
		if verdict := c.check(c.wait.command, c.wait.args.words); verdict.Reason != acl.Allowed {
			c.interrupt(c.deny(c.wait.command, verdict))
		}
	}
}

// expel disconnects a client. The one whose command caused this still gets its reply.
func (c *client) expel() {
	if c != c.server.current {
		c.close()
		return
	}
	c.become(c.user, false) // for the rest of a transaction
	c.server.hub.Leave(&c.subscriber)
	c.finish()
}

// requestLimit is the size of the largest request that the client may send now.
func (c *client) requestLimit() int64 {
	if !c.authenticated {
		return guestRequest
	}
	return c.server.config.QueryBufferLimit
}

func (s *Server) infoAccess(r *report) {
	r.add("acl_access_denied_auth", s.denials[acl.DeniedAuth])
	r.add("acl_access_denied_cmd", s.denials[acl.DeniedCommand])
	r.add("acl_access_denied_key", s.denials[acl.DeniedKey])
	r.add("acl_access_denied_channel", s.denials[acl.DeniedChannel])
	r.add("acl_access_denied_tls_cert", s.denials[acl.DeniedCertificate])
}

// authorize is keyspace.Call.Authorize, for a running command whose first argument is its only key.
func (c *client) authorize(key []byte, needed bool) error {
	if c.unrestricted {
		return nil
	}
	words := append([][]byte{c.call.Args[0], key}, c.call.Args[2:]...)
	cmd, err := c.server.commands.Resolve(words)
	if err != nil {
		return err
	}
	if verdict := c.check(cmd, words); verdict.Reason != acl.Allowed {
		if needed {
			c.logRefusal(verdict.Reason, verdict.Object, []byte(c.user.Name))
		}
		return command.Error("NOPERM No permissions to access a key")
	}
	return nil
}
