package sets

import "example.org/broker/keyspace/internal/dictionary"

// Unloaded is Type for reading a snapshot in bounded memory.
var Unloaded = dictionary.Unloaded(Type)
