// Package throttle has the rate limiter.
package throttle

import "example.org/broker/keyspace"

// Commands are the rate limiting commands.
var Commands = keyspace.Family{Group: "throttle", Category: "string"}
