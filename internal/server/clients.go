package server

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	cmd "example.org/broker/internal/command"
	"example.org/broker/internal/resp"
)

const (
	aboutSelf   = cmd.NoScript | cmd.Loading | cmd.Stale
	aboutOthers = aboutSelf | cmd.Admin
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

const errBadName cmd.Error = "ERR Client names cannot contain spaces, newlines or special characters."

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
	if cmd.Is(attribute, "LIB-VER") {
		field = &c.libVersion
	} else if !cmd.Is(attribute, "LIB-NAME") {
		return cmd.Errorf("ERR Unrecognized option '%s'", cmd.Excerpt(attribute, 128))
	}
	if !isLabel(value) {
		return cmd.Errorf("ERR %s cannot contain spaces, newlines or special characters.", attribute)
	}
	*field = string(value)
	c.out.OK()
	return nil
}

func (c *client) clientReply() error {
	switch mode := c.call.Args[2]; {
	case cmd.Is(mode, "ON"):
		c.replies = replyOn
	case cmd.Is(mode, "OFF"):
		c.replies = replyOff
	case !cmd.Is(mode, "SKIP"):
		return cmd.ErrSyntax
	case c.replies != replyOff:
		c.replies = replySkipNext
	}
	c.out.OK()
	return nil
}

func (c *client) clientInfo() error {
	c.out.Text(c.describe())
	return nil
}

func (c *client) describe() string {
	flags, queued, last := "", -1, "NULL"
	for i, set := range []bool{c.subscriber.Subscribed(), c.transaction.open, c.wait.active(), c.closing} {
		if set {
			flags += "Pxbc"[i : i+1]
		}
	}
	if flags == "" {
		flags = "N"
	}
	if c.transaction.open {
		queued = len(c.transaction.queued)
	}
	if c.lastCommand != nil {
		last = c.lastCommand.Name
	}
	channels, patterns, shardChannels := c.subscriber.Counts()
	return fmt.Sprintf("id=%d addr=%s laddr=%s name=%s age=%d idle=%d flags=%s db=%d sub=%d psub=%d ssub=%d multi=%d watch=%d "+
		"qbuf=%d multi-mem=%d omem=%d tot-mem=%d cmd=%s user=%s resp=%d lib-name=%s lib-ver=%s tot-cmds=%d\n",
		c.id, c.addr, c.localAddr, c.name, c.age(), (c.server.now-c.activeAt)/time.Second, flags, c.call.DB.Index(),
		channels, patterns, shardChannels, queued, c.transaction.watcher.Len(), len(c.pending()), c.transaction.size,
		c.out.Len(), c.memory(), last, c.userName(), c.protocol(), c.libName, c.libVersion, c.commandCount)
}

func (c *client) age() int64 { return int64((c.server.now - c.connectedAt) / time.Second) }

// filter chooses clients.
type filter func(*client) bool

// matching returns the clients that pass every filter, the oldest first.
func (s *Server) matching(filters ...filter) (found []*client) {
	for _, id := range slices.Sorted(maps.Keys(s.clients)) {
		if c := s.clients[id]; !slices.ContainsFunc(filters, func(passes filter) bool { return !passes(c) }) {
			found = append(found, c)
		}
	}
	return found
}

func ofType(name []byte) (filter, error) {
	switch kind := strings.ToLower(string(name)); kind {
	case "normal", "pubsub":
		return func(c *client) bool { return c.subscriber.Subscribed() == (kind == "pubsub") }, nil
	case "master", "replica", "slave":
		return func(*client) bool { return false }, nil
	}
	return nil, cmd.Errorf("ERR Unknown client type '%s'", cmd.Excerpt(name, 128))
}

func (c *client) clientList() error {
	var chosen []*client
	switch args := c.call.Args[2:]; {
	case len(args) == 0:
		chosen = c.server.matching()
	case len(args) == 2 && cmd.Is(args[0], "TYPE"):
		byType, err := ofType(args[1])
		if err != nil {
			return err
		}
		chosen = c.server.matching(byType)
	case len(args) >= 2 && cmd.Is(args[0], "ID"):
		for _, arg := range args[1:] {
			id, ok := resp.ParseInt(arg)
			if !ok {
				return cmd.Error("ERR Invalid client ID")
			}
			if other := c.server.clients[id]; other != nil {
				chosen = append(chosen, other)
			}
		}
	default:
		return cmd.ErrSyntax
	}
	var text strings.Builder
	for _, other := range chosen {
		text.WriteString(other.describe())
	}
	c.out.Text(text.String())
	return nil
}

func (c *client) clientKill() error {
	args := c.call.Args[2:]
	if len(args) == 1 {
		if c.kill(func(other *client) bool { return other.addr == string(args[0]) }) == 0 {
			return cmd.Error("ERR No such client")
		}
		c.out.OK()
		return nil
	}
	skipMe := true
	filters := []filter{func(other *client) bool { return other != c || !skipMe }}
	for ; len(args) > 0; args = args[2:] {
		if len(args) < 2 {
			return cmd.ErrSyntax
		}
		if cmd.Is(args[0], "SKIPME") && (cmd.Is(args[1], "YES") || cmd.Is(args[1], "NO")) {
			skipMe = cmd.Is(args[1], "YES")
			continue
		}
		f, err := parseKillFilter(args[0], args[1])
		if err != nil {
			return err
		}
		filters = append(filters, f)
	}
	c.out.Int(c.kill(filters...))
	return nil
}

func parseKillFilter(name, value []byte) (filter, error) {
	switch {
	case cmd.Is(name, "ID"):
		id, err := cmd.IntAtLeast(value, 1, cmd.Error("ERR client-id should be greater than 0"))
		return func(c *client) bool { return c.id == id }, err
	case cmd.Is(name, "TYPE"):
		return ofType(value)
	case cmd.Is(name, "ADDR"):
		return func(c *client) bool { return c.addr == string(value) }, nil
	case cmd.Is(name, "LADDR"):
		return func(c *client) bool { return c.localAddr == string(value) }, nil
	case cmd.Is(name, "USER"):
		if string(value) != defaultUser {
			return nil, cmd.Errorf("ERR No such user '%s'", cmd.Excerpt(value, 128))
		}
		return func(*client) bool { return true }, nil
	case cmd.Is(name, "MAXAGE"):
		age, ok := resp.ParseInt(value)
		if !ok {
			return nil, cmd.Error("ERR maxage is not an integer or out of range")
		}
		if age < 1 {
			return nil, cmd.Error("ERR maxage should be greater than 0")
		}
		return func(c *client) bool { return c.age() >= age }, nil
	}
	return nil, cmd.ErrSyntax
}

// kill closes the clients that pass the filters, and returns their number.
func (c *client) kill(filters ...filter) int {
	victims := c.server.matching(filters...)
	for _, victim := range victims {
		if victim == c {
			c.finish()
		} else {
			victim.close()
		}
	}
	return len(victims)
}

func (c *client) clientUnblock() error {
	var reason error
	switch args := c.call.Args; {
	case len(args) > 4:
		return cmd.ErrSubcommand(args)
	case len(args) == 3 || cmd.Is(args[3], "TIMEOUT"):
	case cmd.Is(args[3], "ERROR"):
		reason = cmd.Error("UNBLOCKED client unblocked via CLIENT UNBLOCK")
	default:
		return cmd.Error("ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR")
	}
	id, err := cmd.Int(c.call.Args[2])
	if err != nil {
		return err
	}
	other := c.server.clients[id]
	blocked := other != nil && other.wait.active()
	if blocked {
		other.interrupt(reason)
	}
	c.out.Flag(blocked)
	return nil
}
