package strings

import "example.org/broker/keyspace"

// Type describes the values to the keyspace.
var Type = &keyspace.Type{Kind: keyspace.String, Name: "string", Decode: Decode}
