package server

import (
	"example.org/broker/internal/command"
	"example.org/broker/internal/resp"
	"example.org/broker/internal/version"
)

const handshake = command.NoScript | command.Loading | command.Stale | command.Fast | command.NoAuth | command.AllowBusy

var connectionCommands = family{Group: "connection", Category: "connection", Commands: []def{
	{
		Name: "ping", Syntax: "[message]", Summary: "Answers PONG, or the message.",
		Arity: -1, Flags: command.Fast | command.Subscribed, Run: (*client).ping,
	},
	{
		Name: "echo", Syntax: "message", Summary: "Answers the message.",
		Arity: 2, Flags: command.Loading | command.Stale | command.Fast, Run: (*client).echo,
	},
	{
		Name: "hello", Syntax: "[protover [AUTH username password] [SETNAME clientname]]", Summary: "Chooses RESP2 or RESP3, and describes the server.",
		Arity: -1, Flags: handshake, Run: (*client).hello,
	},
	{
		Name: "auth", Syntax: "[username] password", Summary: "Logs in, as the default user if none is named.",
		Arity: -2, Flags: handshake, Run: (*client).auth,
	},
	{
		Name: "select", Syntax: "index", Summary: "Chooses the database, from 0 to 15.",
		Arity: 2, Flags: command.Loading | command.Stale | command.Fast, Run: (*client).selectDB,
	},
	{
		Name: "reset", Summary: "Makes the connection as it was when new.",
		Arity: 1, Flags: handshake | command.Immediate | command.Subscribed, Run: (*client).reset,
	},
	{
		Name: "quit", Summary: "Closes the connection.",
		Arity: -1, Flags: handshake | command.Immediate | command.Subscribed, Run: (*client).quit,
	},
}}

func (c *client) ping() error {
	args := c.call.Args
	switch {
	case len(args) > 2:
		return command.ErrArity("ping")
	case c.inSubscriberMode() && len(args) == 1:
		c.out.Strings("pong", "")
	case c.inSubscriberMode():
		c.out.Strings("pong", string(args[1]))
	case len(args) == 1:
		c.out.Status("PONG")
	default:
		c.out.Bulk(args[1])
	}
	return nil
}

func (c *client) echo() error {
	c.out.Bulk(c.call.Args[1])
	return nil
}

func (c *client) hello() error {
	args, resp3 := c.call.Args[1:], c.out.RESP3
	if len(args) > 0 {
		protocol, ok := resp.ParseInt(args[0])
		if !ok {
			return command.Error("ERR Protocol version is not an integer or out of range")
		}
		if protocol != 2 && protocol != 3 {
			return command.Error("NOPROTO unsupported protocol version")
		}
		args, resp3 = args[1:], protocol == 3
	}
	var credentials [][]byte
	name := []byte(c.name)
	for len(args) > 0 {
		switch {
		case command.Is(args[0], "AUTH") && len(args) >= 3:
			credentials, args = args[1:3], args[3:]
		case command.Is(args[0], "SETNAME") && len(args) >= 2:
			if name, args = args[1], args[2:]; !isLabel(name) {
				return errBadName
			}
		default:
			return command.Errorf("ERR Syntax error in HELLO option '%s'", command.Excerpt(args[0], 128))
		}
	}
	if credentials != nil {
		if err := c.authenticate(credentials[0], credentials[1]); err != nil {
			return err
		}
	}
	if !c.authenticated {
		return command.Error("NOAUTH HELLO must be called with the client already authenticated, otherwise the HELLO <proto> AUTH <user> <pass> " +
			"option can be used to authenticate the client and select the RESP protocol version at the same time")
	}
	c.name, c.out.RESP3 = string(name), resp3

	f := beginFields(&c.out)
	f.add("server").String("redis")
	f.add("version").String(version.Redis)
	f.add("proto").Int(c.protocol())
	f.add("id").Int64(c.id)
	f.add("mode").String("standalone")
	f.add("role").String(c.server.roleName())
	f.add("modules").Array(0)
	f.end()
	return nil
}

func (c *client) protocol() int {
	if c.out.RESP3 {
		return 3
	}
	return 2
}

func (c *client) auth() error {
	switch args := c.call.Args; {
	case len(args) > 3:
		return command.ErrSyntax
	case len(args) == 3:
		return c.okUnless(c.authenticate(args[1], args[2]))
	case c.server.users.Default().NeedsPassword():
		return c.okUnless(c.authenticate([]byte(defaultUser), args[1]))
	}
	return command.Error("ERR AUTH <password> called without any password configured for the default user. " +
		"Are you sure your configuration is correct?")
}

func (c *client) selectDB() error {
	db, err := c.server.Keyspace.ParseDB(c.call.Args[1])
	if err != nil {
		return err
	}
	// Keys that were stored under a higher setting stay within reach.
	if int64(db.Index()) >= c.server.config.Databases && db.Len() == 0 {
		return command.Error("ERR DB index is out of range")
	}
	c.call.DB = db
	c.out.OK()
	return nil
}

func (c *client) reset() error {
	c.transaction.reset()
	c.server.hub.Leave(&c.subscriber)
	c.call.DB = c.server.Keyspace.DB(0)
	c.name, c.out.RESP3 = "", false
	c.resetModes()
	c.logOut()
	c.out.Status("RESET")
	return nil
}

func (c *client) quit() error {
	c.out.OK()
	c.finish()
	return nil
}
