package server

import (
	"example.org/broker/internal/acl"
	"example.org/broker/internal/command"
)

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
