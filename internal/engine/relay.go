package engine

import (
	"slices"

	"example.org/broker/keyspace"
)

const recordRelay = "relay"

// Relay puts words into the journal that change no data, for the other members of a group.
func (e *Engine) Relay(words ...[]byte) {
	e.Keyspace.DB(0).Record(slices.Insert(slices.Clip(words), 0, []byte(recordRelay))...)
}

func (e *Engine) relayRecords() keyspace.Family {
	return keyspace.Family{Commands: []keyspace.Command{{Name: recordRelay, Arity: -2, Run: func(c *keyspace.Call) error {
		if e.Relayed != nil {
			e.Relayed(c.Args[1:])
		}
		return nil
	}}}}
}
