package queue

import "example.org/broker/keyspace"

// Type describes the values to the keyspace.
var Type = &keyspace.Type{Kind: keyspace.List, Name: "list", Decode: Decode}
