package queue

import "example.org/broker/keyspace"

// Append adds an element to a list that Type.Build began, for one that is too long to be built at once.
func Append(o keyspace.Object, element []byte) { o.(*list).push(right, element) }
