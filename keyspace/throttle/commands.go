// Package throttle has the rate limiter of the redis-cell module.
package throttle

import (
	cmd "example.org/broker/internal/command"
	"example.org/broker/keyspace"
)

// Commands are the rate limiting commands.
var Commands = keyspace.Family{Group: "throttle", Category: "string", Commands: []keyspace.Command{
	{
		Name: "cl.throttle", Syntax: "key max-burst count period [quantity]",
		Summary: "Takes from an allowance of count in period seconds, of which max-burst + 1 can be saved up.",
		Arity:   -5, Flags: cmd.Write | cmd.DenyOOM | cmd.Fast, Keys: cmd.Key(cmd.RW | cmd.Access | cmd.Update), Run: throttle,
	},
}}
