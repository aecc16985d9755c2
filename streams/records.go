package streams

import (
	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
)

// The journal has these records for what no command of a client says.
const (
	recordDelay       = "xdelayed"     // key, due time, job ID, fields
	recordDue         = "xdue"         // key, how many of the first delayed entries are added
	recordDeadLetters = "xdeadletters" // key, which is a dead-letter key from now on
)

// RecordKey is where a record has its key.
var RecordKey = command.Key(command.RW | command.Update)

// Records are the commands that replay them. No client can run them.
var Records = keyspace.Family{Commands: []keyspace.Command{
	{Name: recordDelay, Arity: -6, Keys: RecordKey, Run: func(c *keyspace.Call) error { return delay(c, c.Args) }},
	{Name: recordDue, Arity: 3, Keys: RecordKey, Run: replayDue},
	{Name: recordDeadLetters, Arity: 2, Keys: RecordKey, Run: func(c *keyspace.Call) error {
		s, err := editExisting(c)
		if err == nil {
			s.markDeadLetters(c, c.Args[1])
		}
		return err
	}},
}}

func replayDue(c *keyspace.Call) error {
	s, err := editExisting(c)
	if err != nil {
		return err
	}
	count, err := command.IntBetween(c.Args[2], 0, int64(s.Delayed()))
	var fields [][]byte
	for range count {
		fields = s.addNextDelayed(c, c.Args[1], fields[:0])
	}
	return err
}
