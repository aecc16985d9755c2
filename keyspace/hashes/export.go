package hashes

import (
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/internal/dictionary"
)

// Unloaded is Type for reading a snapshot in bounded memory.
var Unloaded = dictionary.Unloaded(Type)

// Stored looks a field up as it is, overdue or not.
func Stored(hash keyspace.Entry, name []byte) (value []byte, deadline int64, found bool) {
	h := dictionary.Of(hash)
	return h.Get(name)
}
