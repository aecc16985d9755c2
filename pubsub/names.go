package pubsub

import (
	"iter"
	"maps"
)

// Channels yields the channels that have subscribers, or the shard channels that do. Subscriptions may
// change between two names.
func (h *Hub) Channels(shard bool) iter.Seq[string] {
	if shard {
		return maps.Keys(h.topics[shardChannel])
	}
	return maps.Keys(h.topics[channel])
}
