// Package sets has the set type.
package sets

import "example.org/broker/keyspace"

// Commands are the set commands.
var Commands = keyspace.Family{Group: "set", Category: "set"}

// Type describes the values to the keyspace.
var Type = &keyspace.Type{Kind: keyspace.Set, Name: "set"}
