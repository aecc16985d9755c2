package pubsub

// Deliver is Publish for a channel or a shard channel.
func (h *Hub) Deliver(shard bool, name, payload []byte) int {
	if shard {
		return h.deliver(h.topics[shardChannel][string(name)], shardChannel, name, payload)
	}
	return h.Publish(name, payload)
}

// Receivers is what Deliver would return now.
func (h *Hub) Receivers(shard bool, name []byte) (count int) {
	topics := []*topic{h.topics[shardChannel][string(name)]}
	if !shard {
		topics[0] = h.topics[channel][string(name)]
		topics = h.patterns.AppendMatches(topics, name)
	}
	for _, t := range topics {
		if t != nil {
			count += len(t.subscriptions)
		}
	}
	return count
}
