// Package hyperloglog has HyperLogLog.
package hyperloglog

import "example.org/broker/keyspace"

// Commands are the HyperLogLog commands.
var Commands = keyspace.Family{Group: "hyperloglog", Category: "hyperloglog"}
