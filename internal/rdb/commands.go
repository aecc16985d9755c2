// Package rdb reads and writes Redis's payload format.
package rdb

import "example.org/broker/keyspace"

// Commands are the DUMP and RESTORE commands.
var Commands = keyspace.Family{Group: "generic", Category: "keyspace"}
