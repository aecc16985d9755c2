package engine

import (
	"example.org/broker/consumergroups"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/strings"
	"example.org/broker/queue"
	"example.org/broker/streams"
)

// Families are the commands that work on keys. Only these can appear in the journal.
var Families = []keyspace.Family{
	queue.Commands,
	streams.Commands,
	consumergroups.Commands,
	keyspace.Commands,
	strings.Commands,
}

var decoders = keyspace.Decoders{
	keyspace.String: strings.Decode,
	keyspace.List:   queue.Decode,
	keyspace.Stream: consumergroups.DecodeStream,
}
