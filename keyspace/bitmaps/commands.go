// Package bitmaps has the commands on the bits of strings.
package bitmaps

import "example.org/broker/keyspace"

// Commands are the bitmap commands.
var Commands = keyspace.Family{Group: "bitmap", Category: "bitmap"}
