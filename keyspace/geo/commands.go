// Package geo has the geospatial commands.
package geo

import "example.org/broker/keyspace"

// Commands are the geo commands.
var Commands = keyspace.Family{Group: "geo", Category: "geo"}
