// Package sortedsets has the sorted set type.
package sortedsets

import "example.org/broker/keyspace"

// Commands are the sorted set commands.
var Commands = keyspace.Family{Group: "sorted-set", Category: "sortedset"}

// Type describes the values to the keyspace.
var Type = &keyspace.Type{Kind: keyspace.SortedSet, Name: "zset"}
