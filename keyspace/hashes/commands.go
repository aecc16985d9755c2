// Package hashes has the hash type.
package hashes

import "example.org/broker/keyspace"

// Commands are the hash commands.
var Commands = keyspace.Family{Group: "hash", Category: "hash"}

// Type describes the values to the keyspace.
var Type = &keyspace.Type{Kind: keyspace.Hash, Name: "hash"}
