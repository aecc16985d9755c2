package consumergroups

import (
	"example.org/broker/keyspace"
	"example.org/broker/streams"
)

// The journal has these records for what no command of a client says. Each has a key, a group and IDs.
const (
	recordBuried   = "xburied"   // they leave the pending list as dead letters
	recordRevived  = "xrevived"  // they come back to it
	recordReserved = "xreserved" // other groups skip them
)

// Records are the commands that replay them. No client can run them.
var Records = keyspace.Family{Commands: []keyspace.Command{
	replayer(recordBuried, func(_ *keyspace.Call, _ *groups, g *group, id streams.ID) {
		g.deadLetters += int64(g.pending.removeAll(id))
	}),
	replayer(recordRevived, func(c *keyspace.Call, _ *groups, g *group, id streams.ID) { g.revive(c, c.Args[1], id) }),
	replayer(recordReserved, func(_ *keyspace.Call, gs *groups, g *group, id streams.ID) { gs.reserve(g, id) }),
}}

func replayer(name string, each func(*keyspace.Call, *groups, *group, streams.ID)) keyspace.Command {
	return keyspace.Command{Name: name, Arity: -4, Keys: streams.RecordKey, Run: func(c *keyspace.Call) error {
		s, g, err := editGroup(c, streams.Edit)
		if err != nil {
			return err
		}
		ids, err := streams.ParseIDs(nil, c.Args[3:])
		for _, id := range ids {
			each(c, groupsOf(s), g, id)
		}
		return err
	}}
}
