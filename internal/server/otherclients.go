package server

import (
	"maps"
	"slices"
	"strings"

	"example.org/broker/internal/command"
	"example.org/broker/internal/resp"
)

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
		return func(c *client) bool { return !c.isReplica() && c.subscriber.Subscribed() == (kind == "pubsub") }, nil
	case "replica", "slave":
		return (*client).isReplica, nil
	case "master":
		return func(*client) bool { return false }, nil
	}
	return nil, command.Errorf("ERR Unknown client type '%s'", command.Excerpt(name, 128))
}

func (c *client) clientList() error {
	var chosen []*client
	switch args := c.call.Args[2:]; {
	case len(args) == 0:
		chosen = c.server.matching()
	case len(args) == 2 && command.Is(args[0], "TYPE"):
		byType, err := ofType(args[1])
		if err != nil {
			return err
		}
		chosen = c.server.matching(byType)
	case len(args) >= 2 && command.Is(args[0], "ID"):
		for _, arg := range args[1:] {
			id, ok := resp.ParseInt(arg)
			if !ok {
				return command.Error("ERR Invalid client ID")
			}
			if other := c.server.clients[id]; other != nil {
				chosen = append(chosen, other)
			}
		}
	default:
		return command.ErrSyntax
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
			return command.Error("ERR No such client")
		}
		c.out.OK()
		return nil
	}
	skipMe := true
	filters := []filter{func(other *client) bool { return other != c || !skipMe }}
	for ; len(args) > 0; args = args[2:] {
		if len(args) < 2 {
			return command.ErrSyntax
		}
		if command.Is(args[0], "SKIPME") && (command.Is(args[1], "YES") || command.Is(args[1], "NO")) {
			skipMe = command.Is(args[1], "YES")
			continue
		}
		f, err := c.server.parseKillFilter(args[0], args[1])
		if err != nil {
			return err
		}
		filters = append(filters, f)
	}
	c.out.Int(c.kill(filters...))
	return nil
}

func (s *Server) parseKillFilter(name, value []byte) (filter, error) {
	switch {
	case command.Is(name, "ID"):
		id, err := command.IntAtLeast(value, 1, command.Error("ERR client-id should be greater than 0"))
		return func(c *client) bool { return c.id == id }, err
	case command.Is(name, "TYPE"):
		return ofType(value)
	case command.Is(name, "ADDR"):
		return func(c *client) bool { return c.addr == string(value) }, nil
	case command.Is(name, "LADDR"):
		return func(c *client) bool { return c.localAddr == string(value) }, nil
	case command.Is(name, "USER"):
		user := s.users.Get(string(value))
		if user == nil {
			return nil, command.Errorf("ERR No such user '%s'", command.Excerpt(value, 128))
		}
		return func(c *client) bool { return c.user == user }, nil
	case command.Is(name, "MAXAGE"):
		age, ok := resp.ParseInt(value)
		if !ok {
			return nil, command.Error("ERR maxage is not an integer or out of range")
		}
		if age < 1 {
			return nil, command.Error("ERR maxage should be greater than 0")
		}
		return func(c *client) bool { return c.age() >= age }, nil
	}
	return nil, command.ErrSyntax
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
		return command.ErrSubcommand(args)
	case len(args) == 3 || command.Is(args[3], "TIMEOUT"):
	case command.Is(args[3], "ERROR"):
		reason = command.Error("UNBLOCKED client unblocked via CLIENT UNBLOCK")
	default:
		return command.Error("ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR")
	}
	id, err := command.Int(c.call.Args[2])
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
