package consumergroups

import "example.org/broker/keyspace"

// Type describes the values to the keyspace.
var Type = &keyspace.Type{Kind: keyspace.Stream, Name: "stream", Decode: DecodeStream}
