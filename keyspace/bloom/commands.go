// Package bloom has Bloom filters.
package bloom

import "example.org/broker/keyspace"

// Commands are the Bloom filter commands.
var Commands = keyspace.Family{Group: "bf", Category: "bloom"}

// Type describes the values to the keyspace.
var Type = &keyspace.Type{Kind: keyspace.Bloom, Name: "MBbloom--"}
