package engine

import (
	"example.org/broker/consumergroups"
	"example.org/broker/internal/rdb"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/bitmaps"
	"example.org/broker/keyspace/bloom"
	"example.org/broker/keyspace/geo"
	"example.org/broker/keyspace/hashes"
	"example.org/broker/keyspace/hyperloglog"
	"example.org/broker/keyspace/sets"
	"example.org/broker/keyspace/sortedsets"
	"example.org/broker/keyspace/sorting"
	"example.org/broker/keyspace/strings"
	"example.org/broker/keyspace/throttle"
	"example.org/broker/queue"
	"example.org/broker/streams"
)

// Families are the commands that work on keys. Only these, and changes to libraries, can appear in the journal.
var Families = []keyspace.Family{
	queue.Commands,
	streams.Commands,
	consumergroups.Commands,
	keyspace.Commands,
	keyspace.PolicyCommands,
	sorting.Commands,
	rdb.Commands,
	strings.Commands,
	bitmaps.Commands,
	hashes.Commands,
	sets.Commands,
	sortedsets.Commands,
	geo.Commands,
	hyperloglog.Commands,
	bloom.Commands,
	throttle.Commands,
}

var types = []*keyspace.Type{
	strings.Type, queue.Type, sets.Type, sortedsets.Type, hashes.Type, consumergroups.Type, bloom.Type,
}

// TypeName is what TYPE answers for a kind of value.
func TypeName(kind keyspace.Kind) string {
	for _, t := range types {
		if t.Kind == kind {
			return t.Name
		}
	}
	return "value"
}
