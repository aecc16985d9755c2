package pubsub

import (
	"iter"
	"slices"

	"example.org/broker/internal/glob"
)

// indexedPrefix bounds the prefixes in the index, and with that the lookups for one message.
const indexedPrefix = 64

// patternIndex files patterns under their literal prefix, so that a message is matched only against
// those whose prefix its channel has.
type patternIndex struct {
	byPrefix         map[string][]*topic
	prefixesOfLength [indexedPrefix + 1]int
	lengths          []int // that some prefix has, ascending
}

func prefixOf(t *topic) string { return glob.Prefix(t.name[:min(len(t.name), indexedPrefix)]) }

func (x *patternIndex) add(t *topic) {
	prefix := prefixOf(t)
	if x.byPrefix[prefix] = append(x.byPrefix[prefix], t); len(x.byPrefix[prefix]) == 1 {
		x.count(len(prefix), +1)
	}
}

func (x *patternIndex) remove(t *topic) {
	prefix := prefixOf(t)
	topics := x.byPrefix[prefix]
	i := slices.Index(topics, t)
	if x.byPrefix[prefix] = slices.Delete(topics, i, i+1); len(topics) == 1 {
		delete(x.byPrefix, prefix)
		x.count(len(prefix), -1)
	}
}

func (x *patternIndex) count(length, change int) {
	x.prefixesOfLength[length] += change
	switch i, listed := slices.BinarySearch(x.lengths, length); {
	case !listed:
		x.lengths = slices.Insert(x.lengths, i, length)
	case x.prefixesOfLength[length] == 0:
		x.lengths = slices.Delete(x.lengths, i, i+1)
	}
}

// candidates yields the patterns that may match a channel.
func (x *patternIndex) candidates(channel []byte) iter.Seq[*topic] {
	return func(yield func(*topic) bool) {
		for _, length := range x.lengths {
			if length > len(channel) {
				return
			}
			for _, t := range x.byPrefix[string(channel[:length])] {
				if !yield(t) {
					return
				}
			}
		}
	}
}
