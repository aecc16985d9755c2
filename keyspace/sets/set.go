// Package sets has the set type: distinct members, and the algebra on them.
package sets

import (
	"example.org/broker/internal/config"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/internal/dictionary"
)

// set is a dictionary of names without values.
type set = dictionary.Dict

// Type describes the values to the keyspace.
var Type = dictionary.Describe(keyspace.Type{Kind: keyspace.Set, Name: "set", Encoding: encoding})

func encoding(entry keyspace.Entry, cfg *config.Config) string {
	switch s := dictionary.Of(entry); {
	case s.Sorted() && int64(s.Len()) <= cfg.SetIntsetEntries:
		return "intset"
	case s.Within(cfg.SetListpackEntries, cfg.SetListpackValue):
		return "listpack"
	}
	return "hashtable"
}

func read(c *keyspace.Call, key []byte) (set, error) { return dictionary.Read(c, keyspace.Set, key) }

func edit(c *keyspace.Call, key []byte) (set, error) { return dictionary.Edit(c, keyspace.Set, key) }

// changed saves a set and reports an event, and deletes the key if that left the set empty.
func changed(c *keyspace.Call, key []byte, s *set, event string) {
	s.Save(c.DB, key)
	c.Changed(key, config.EventSet, event)
	if s.Len() == 0 {
		c.Remove(key)
	}
}

func replyMembers(c *keyspace.Call, s *set) {
	c.Reply.Set(s.Len())
	for item := range s.All {
		c.Reply.Bulk(item.Member)
	}
}
