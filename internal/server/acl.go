package server

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"slices"

	"example.org/broker/internal/acl"
	"example.org/broker/internal/command"
	"example.org/broker/internal/textfile"
)

var accessCommands = family{Group: "server", Commands: []def{
	{Name: "acl", Summary: "Shows and changes who may do what.", Arity: -2},
	{Name: "acl|whoami", Summary: "Tells the connection's user.", Arity: 2, Flags: aboutSelf, Run: (*client).aclWhoAmI},
	{Name: "acl|users", Summary: "Lists the users' names.", Arity: 2, Flags: aboutOthers, Run: (*client).aclUsers},
	{Name: "acl|list", Summary: "Lists the users with their rules.", Arity: 2, Flags: aboutOthers, Run: (*client).aclList},
	{
		Name: "acl|setuser", Syntax: "username [rule [rule ...]]", Summary: "Makes or changes a user, by all of the rules or none.",
		Arity: -3, Flags: aboutOthers, Run: (*client).aclSetUser,
	},
	{
		Name: "acl|getuser", Syntax: "username", Summary: "Describes a user.",
		Arity: 3, Flags: aboutOthers, Run: (*client).aclGetUser,
	},
	{
		Name: "acl|deluser", Syntax: "username [username ...]", Summary: "Deletes users, and closes their connections.",
		Arity: -3, Flags: aboutOthers, Run: (*client).aclDelUser,
	},
	{
		Name: "acl|cat", Syntax: "[category]", Summary: "Lists the categories, or the commands of one.",
		Arity: -2, Flags: aboutSelf, Run: (*client).aclCat,
	},
	{
		Name: "acl|genpass", Syntax: "[bits]", Summary: "Makes a random password, of 256 bits unless told.",
		Arity: -2, Flags: aboutSelf, Run: (*client).aclGenPass,
	},
	{
		Name: "acl|dryrun", Syntax: "username command [arg [arg ...]]", Summary: "Tells whether a user may run a command.",
		Arity: -4, Flags: aboutOthers, Run: (*client).aclDryRun,
	},
	{
		Name: "acl|log", Syntax: "[count | RESET]", Summary: "Lists the latest refusals, or forgets them.",
		Arity: -2, Flags: aboutOthers, Run: (*client).aclLog,
	},
	{Name: "acl|load", Summary: "Replaces the users by those of the ACL file.", Arity: 2, Flags: aboutOthers, Run: (*client).aclLoad},
	{Name: "acl|save", Summary: "Writes the users to the ACL file.", Arity: 2, Flags: aboutOthers, Run: (*client).aclSave},
}}

func (c *client) aclWhoAmI() error {
	c.out.String(c.user.Name)
	return nil
}

func (c *client) aclUsers() error {
	c.out.Strings(c.server.users.Names()...)
	return nil
}

func (c *client) aclList() error {
	c.out.Strings(c.server.users.Lines()...)
	return nil
}

func (c *client) aclSetUser() error {
	var rules []string
	for _, arg := range c.call.Args[3:] {
		rules = append(rules, string(arg))
	}
	err := c.server.users.Set(string(c.call.Args[2]), rules...)
	switch bad, isBadRule := errors.AsType[*acl.BadRule](err); {
	case errors.Is(err, acl.ErrUnmatched):
		return command.Errorf("ERR %v starting at '%s'.", bad.Cause, bad.Rule)
	case isBadRule:
		return command.Errorf("ERR Error in ACL SETUSER modifier '%s': %v", bad.Rule, bad.Cause)
	case err != nil:
		return command.Error("ERR " + err.Error())
	}
	c.server.reviewClients()
	c.out.OK()
	return nil
}

func (c *client) aclGetUser() error {
	out, user := &c.out, c.server.users.Get(string(c.call.Args[2]))
	if user == nil {
		out.Null()
		return nil
	}
	describe := func(s *acl.Selector) {
		for _, text := range []string{"commands", s.Commands(), "keys", s.Keys(), "channels", s.Channels()} {
			out.String(text)
		}
	}
	out.Map(6)
	out.String("flags")
	writeSet(out, user.Flags())
	out.String("passwords")
	out.Strings(user.Hashes()...)
	describe(&user.Selectors[0])
	out.String("selectors")
	out.Array(len(user.Selectors) - 1)
	for _, s := range user.Selectors[1:] {
		out.Map(3)
		describe(&s)
	}
	return nil
}

func (c *client) aclDelUser() error {
	names := c.call.Args[2:]
	if slices.ContainsFunc(names, func(name []byte) bool { return string(name) == defaultUser }) {
		return command.Error("ERR The 'default' user cannot be removed")
	}
	deleted := 0
	for _, name := range names {
		if c.server.users.Delete(string(name)) {
			deleted++
		}
	}
	c.server.reviewClients()
	c.out.Int(deleted)
	return nil
}

func (c *client) aclCat() error {
	switch args, catalog := c.call.Args, c.server.users.Catalog; len(args) {
	case 2:
		c.out.Strings(catalog.Categories()...)
	case 3:
		names, exists := catalog.InCategory(string(args[2]))
		if !exists {
			return command.Errorf("ERR Unknown category '%s'", command.Excerpt(args[2], 128))
		}
		c.out.Strings(names...)
	default:
		return command.ErrSubcommand(args)
	}
	return nil
}

// optionalCount returns the number that may follow a subcommand.
func optionalCount(args [][]byte, otherwise int64) (int64, error) {
	switch len(args) {
	case 2:
		return otherwise, nil
	case 3:
		return command.Int(args[2])
	}
	return 0, command.ErrSubcommand(args)
}

func (c *client) aclGenPass() error {
	const maxBits = 4096
	bits, err := optionalCount(c.call.Args, 256)
	if err != nil {
		return err
	}
	if bits <= 0 || bits > maxBits {
		return command.Errorf("ERR ACL GENPASS argument must be the number of bits for the output password, a positive number up to %d", maxBits)
	}
	random := make([]byte, (bits+7)/8)
	rand.Read(random)
	c.out.String(hex.EncodeToString(random)[:(bits+3)/4])
	return nil
}

func (c *client) aclDryRun() error {
	s, name, words := c.server, c.call.Args[2], c.call.Args[3:]
	user := s.users.Get(string(name))
	if user == nil {
		return command.Errorf("ERR User '%s' not found", command.Excerpt(name, 128))
	}
	cmd, err := s.commands.Resolve(words)
	if cmd == nil {
		return command.Errorf("ERR Command '%s' not found", command.Excerpt(words[0], 128))
	} else if err != nil {
		return err
	}
	if verdict := user.Check(s.users.Catalog.Command(cmd.Index), words); verdict.Reason != acl.Allowed {
		c.out.String(explain(user, verdict))
	} else {
		c.out.OK()
	}
	return nil
}

func (c *client) aclLog() error {
	s, args, out := c.server, c.call.Args, &c.out
	if len(args) == 3 && command.Is(args[2], "RESET") {
		s.refusals.Entries = nil
		out.OK()
		return nil
	}
	count, err := optionalCount(args, 10)
	if err != nil {
		return err
	}
	entries := s.refusals.Entries
	entries = entries[max(int64(len(entries))-max(count, 0), 0):]
	out.Array(len(entries))
	for _, e := range slices.Backward(entries) {
		f := beginFields(out)
		f.add("count").Int64(e.Count)
		f.add("reason").String(e.Reason.String())
		f.add("context").String(e.Context)
		f.add("object").String(e.Object)
		f.add("username").String(e.Username)
		f.add("age-seconds").Double(float64(s.Keyspace.Now-e.Updated) / 1000)
		f.add("client-info").String(e.Client)
		f.add("entry-id").Int64(e.ID)
		f.add("timestamp-created").Int64(e.Created)
		f.add("timestamp-last-updated").Int64(e.Updated)
		f.end()
	}
	return nil
}

const errNoACLFile command.Error = "ERR This Redis instance is not configured to use an ACL file. You may want to specify users via the " +
	"ACL SETUSER command and then issue a CONFIG REWRITE (assuming you have a Redis configuration file set) in order to store " +
	"users in the Redis configuration."

func (c *client) aclLoad() error {
	s := c.server
	if s.config.ACLFile == "" {
		return errNoACLFile
	}
	if err := s.loadUsers(); err != nil {
		return command.Errorf("ERR %v. The users are unchanged.", err)
	}
	s.reviewClients()
	c.out.OK()
	return nil
}

func (c *client) aclSave() error {
	s := c.server
	if s.config.ACLFile == "" {
		return errNoACLFile
	}
	if err := textfile.WriteLines(s.config.Path(s.config.ACLFile), s.users.Lines(), 0o007); err != nil {
		s.log.Warn().Err(err).Msg("cannot save the users")
		return command.Error("ERR There was an error trying to save the ACLs: " + err.Error())
	}
	c.out.OK()
	return nil
}
