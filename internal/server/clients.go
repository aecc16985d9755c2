package server

import (
	"slices"

	"example.org/broker/internal/command"
)

const (
	anyTime     = command.Loading | command.Stale
	aboutSelf   = anyTime | command.NoScript
	aboutOthers = aboutSelf | command.Admin
)

var clientCommands = family{Group: "connection", Category: "connection", Commands: []def{
	{Name: "client", Summary: "Shows and controls connections.", Arity: -2},
	{Name: "client|id", Summary: "Tells the connection's ID.", Arity: 2, Flags: aboutSelf, Run: (*client).clientID},
	{Name: "client|info", Summary: "Describes the connection.", Arity: 2, Flags: aboutSelf, Run: (*client).clientInfo},
	{Name: "client|getname", Summary: "Tells the connection's name.", Arity: 2, Flags: aboutSelf, Run: (*client).clientGetName},
	{
		Name: "client|setname", Syntax: "name", Summary: "Names the connection.",
		Arity: 3, Flags: aboutSelf, Run: (*client).clientSetName,
	},
	{
		Name: "client|setinfo", Syntax: "<LIB-NAME name | LIB-VER version>", Summary: "Notes which library the client uses.",
		Arity: 4, Flags: aboutSelf, Run: (*client).clientSetInfo,
	},
	{
		Name: "client|reply", Syntax: "<ON | OFF | SKIP>", Summary: "Turns replies off, on, or off for one command.",
		Arity: 3, Flags: aboutSelf, Run: (*client).clientReply,
	},
	{
		Name: "client|no-touch", Syntax: "<ON | OFF>", Summary: "Keeps the connection's commands from counting as a use of their keys.",
		Arity: 3, Flags: aboutSelf, Run: func(c *client) error { return c.setMode(&c.call.NoTouch) },
	},
	{
		Name: "client|no-evict", Syntax: "<ON | OFF>", Summary: "Exempts the connection from maxmemory-clients.",
		Arity: 3, Flags: aboutOthers, Run: func(c *client) error { return c.setMode(&c.noEvict) },
	},
	{
		Name: "client|list", Syntax: "[TYPE <NORMAL | PUBSUB> | ID client-id [client-id ...]]", Summary: "Describes the connections.",
		Arity: -2, Flags: aboutOthers, Run: (*client).clientList,
	},
	{
		Name: "client|kill", Summary: "Closes the connections that match every filter.",
		Syntax: "<ip:port | [ID client-id] [TYPE <NORMAL | PUBSUB>] [USER name] [ADDR ip:port] [LADDR ip:port] [MAXAGE seconds] [SKIPME <YES | NO>]>",
		Arity:  -3, Flags: aboutOthers, Run: (*client).clientKill,
	},
	{
		Name: "client|unblock", Syntax: "client-id [TIMEOUT | ERROR]", Summary: "Ends another connection's blocking command.",
		Arity: -3, Flags: aboutOthers, Run: (*client).clientUnblock,
	},
}}

const errBadName command.Error = "ERR Client names cannot contain spaces, newlines or special characters."

// isLabel reports whether text can stand in a line of CLIENT LIST.
func isLabel(text []byte) bool {
	return !slices.ContainsFunc(text, func(c byte) bool { return c < '!' || c > '~' })
}

func (c *client) clientID() error {
	c.out.Int64(c.id)
	return nil
}

func (c *client) clientGetName() error {
	if c.name == "" {
		c.out.Null()
	} else {
		c.out.String(c.name)
	}
	return nil
}

func (c *client) clientSetName() error {
	if !isLabel(c.call.Args[2]) {
		return errBadName
	}
	c.name = string(c.call.Args[2])
	c.out.OK()
	return nil
}

func (c *client) clientSetInfo() error {
	attribute, value := c.call.Args[2], c.call.Args[3]
	field := &c.libName
	if command.Is(attribute, "LIB-VER") {
		field = &c.libVersion
	} else if !command.Is(attribute, "LIB-NAME") {
		return command.Errorf("ERR Unrecognized option '%s'", command.Excerpt(attribute, 128))
	}
	if !isLabel(value) {
		return command.Errorf("ERR %s cannot contain spaces, newlines or special characters.", attribute)
	}
	*field = string(value)
	c.out.OK()
	return nil
}

func (c *client) clientReply() error {
	switch mode := c.call.Args[2]; {
	case command.Is(mode, "ON"):
		c.replies = replyOn
	case command.Is(mode, "OFF"):
		c.replies = replyOff
	case !command.Is(mode, "SKIP"):
		return command.ErrSyntax
	case c.replies != replyOff:
		c.replies = replySkipNext
	}
	c.out.OK()
	return nil
}

func (c *client) setMode(mode *bool) error {
	on := command.Is(c.call.Args[2], "ON")
	if !on && !command.Is(c.call.Args[2], "OFF") {
		return command.ErrSyntax
	}
	*mode = on
	c.limitOutput()
	c.out.OK()
	return nil
}

func (c *client) clientInfo() error {
	c.out.Text(c.describe())
	return nil
}
