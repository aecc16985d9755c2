// Package sorting has SORT.
package sorting

import "example.org/broker/keyspace"

// Commands are the sorting commands.
var Commands = keyspace.Family{Group: "generic", Category: ""}
