// Package pubsub has channels, patterns and shard channels. Messages go to those who are subscribed
// when they are published. Storing them is up to Hub.Keep.
package pubsub

import (
	"maps"
	"slices"

	"example.org/broker/internal/glob"
	"example.org/broker/internal/resp"
)

// Hub knows every subscription. Only the goroutine that executes commands may use it.
type Hub struct {
	// Deliveries counts the messages given to subscribers.
	Deliveries int64

	// Keep is given each message of a client ahead of its subscribers, and may refuse it.
	Keep func(channel, payload []byte) error

	topics   [kinds]map[string]*topic
	patterns glob.Index[*topic]
	matches  []*topic
	message  message
}

// kind is what can be subscribed to.
type kind int

const (
	channel kind = iota
	pattern
	shardChannel
	kinds
)

// topic is a channel or a pattern that has subscribers.
type topic struct {
	name          string
	subscriptions []*subscription
	slabs         [2][]byte // for each protocol; see sharedFrom
}

type subscription struct {
	inbox Inbox
	topic *topic
	index int // in topic.subscriptions
}

// Inbox is where a subscriber's messages go.
type Inbox interface {
	// NextMessage returns the writer for one message. It must not change any subscription.
	NextMessage() *resp.Writer
}

// Subscriber is one client's subscriptions.
type Subscriber struct {
	Inbox Inbox
	to    [kinds]map[string]*subscription
	total int
}

// Subscribed reports whether there is any subscription.
func (s *Subscriber) Subscribed() bool { return s.total > 0 }

// Counts returns the number of subscriptions of each kind.
func (s *Subscriber) Counts() (channels, patterns, shardChannels int) {
	return len(s.to[channel]), len(s.to[pattern]), len(s.to[shardChannel])
}

// NewHub returns a Hub without subscriptions.
func NewHub() *Hub {
	h := &Hub{}
	for k := range kinds {
		h.topics[k] = map[string]*topic{}
	}
	return h
}

// Counts returns the number of channels, patterns and shard channels that have subscribers.
func (h *Hub) Counts() (channels, patterns, shardChannels int) {
	return len(h.topics[channel]), len(h.topics[pattern]), len(h.topics[shardChannel])
}

// Publish sends a message to a channel's subscribers and to those of the patterns that match it, and
// returns the number of deliveries.
func (h *Hub) Publish(name, payload []byte) int {
	deliveries := h.deliver(h.topics[channel][string(name)], channel, name, payload)
	if len(h.topics[pattern]) == 0 {
		return deliveries
	}
	h.matches = h.patterns.AppendMatches(h.matches[:0], name)
	for i, t := range h.matches {
		deliveries += h.deliver(t, pattern, name, payload)
		h.matches[i] = nil
	}
	return deliveries
}

// Leave ends all of a subscriber's subscriptions without telling it.
func (h *Hub) Leave(s *Subscriber) {
	for k := range kinds {
		for name := range s.to[k] {
			h.unsubscribe(s, k, name)
		}
	}
}

func (h *Hub) subscribe(s *Subscriber, k kind, name []byte) {
	if s.to[k][string(name)] != nil {
		return
	}
	t := h.topics[k][string(name)]
	if t == nil {
		t = &topic{name: string(name)}
		h.topics[k][t.name] = t
		if k == pattern {
			h.patterns.Add(t.name, t)
		}
	}
	if s.to[k] == nil {
		s.to[k] = map[string]*subscription{}
	}
	sub := &subscription{inbox: s.Inbox, topic: t, index: len(t.subscriptions)}
	t.subscriptions = append(t.subscriptions, sub)
	s.to[k][t.name] = sub
	s.total++
}

func (h *Hub) unsubscribe(s *Subscriber, k kind, name string) {
	sub := s.to[k][name]
	if sub == nil {
		return
	}
	delete(s.to[k], name)
	s.total--
	t, last := sub.topic, len(sub.topic.subscriptions)-1
	t.subscriptions[last].index = sub.index
	t.subscriptions[sub.index] = t.subscriptions[last]
	t.subscriptions[last], t.subscriptions = nil, t.subscriptions[:last]
	if last == 0 {
		delete(h.topics[k], name)
		if k == pattern {
			h.patterns.Remove(name)
		}
	}
}

func (s *Subscriber) names(k kind) []string { return slices.Sorted(maps.Keys(s.to[k])) }
