package rdb

import (
	"fmt"
	"strings"

	"example.org/broker/consumergroups"
	"example.org/broker/keyspace"
	"example.org/broker/streams"
)

// Features is a set of the things that not every Redis can hold, or be told.
type Features uint16

// The features, from the oldest on.
const (
	Functions Features = 1 << iota
	Streams
	ActiveTimes
	FieldDeadlines
	ConditionalTrims
	IdempotentIDs
	ReleasedEntries
	BloomFilters
)

var featureNames = []string{
	"functions", "streams", "consumers' active times", "expiry times of hash fields", "trimming with ACKED",
	"idempotent IDs", "entries released by XNACK", "Bloom filters",
}

func (f Features) String() string {
	var names []string
	for bit, name := range featureNames {
		if f&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

// The versions of the format that are written, named after the first servers to read them.
const (
	redis5  = 9
	redis70 = 10
	redis72 = 11
	redis74 = 12
	redis86 = 13
	valkey9 = valkeyOwnVersion // version 11, with a form of its own for hashes whose fields expire
)

// Dialect is what some server understands.
type Dialect struct {
	Name     string
	Features Features
	valkey   bool
}

// The dialects. None has Bloom filters, which take a module.
var (
	Redis70 = Dialect{Name: "redis-7.0", Features: Functions | Streams}
	Redis72 = Dialect{Name: "redis-7.2", Features: Redis70.Features | ActiveTimes}
	Redis74 = Dialect{Name: "redis-7.4", Features: Redis72.Features | FieldDeadlines}
	Redis86 = Dialect{Name: "redis-8.6", Features: Redis74.Features | ConditionalTrims | IdempotentIDs}
	Redis88 = Dialect{Name: "redis-8.8", Features: Redis86.Features | ReleasedEntries}
	Valkey8 = Dialect{Name: "valkey-8", Features: Redis72.Features}
	Valkey9 = Dialect{Name: "valkey-9", Features: Redis74.Features, valkey: true}

	dialects = []Dialect{Redis70, Redis72, Redis74, Redis86, Redis88, Valkey8, Valkey9}
)

// DialectNames lists what FindDialect knows.
func DialectNames() string {
	var names []string
	for _, d := range dialects {
		names = append(names, d.Name)
	}
	return strings.Join(names, ", ")
}

// FindDialect returns the dialect with a name.
func FindDialect(name string) (Dialect, error) {
	for _, d := range dialects {
		if strings.EqualFold(d.Name, name) {
			return d, nil
		}
	}
	return Dialect{}, fmt.Errorf("the target must be one of %s", DialectNames())
}

// Version is the oldest version of the format that holds those of some features that the dialect has.
func (d Dialect) Version(used Features) int {
	switch used &= d.Features; {
	case used&ReleasedEntries != 0:
		return Version
	case used&IdempotentIDs != 0:
		return redis86
	case used&FieldDeadlines != 0 && d.valkey:
		return valkey9
	case used&FieldDeadlines != 0:
		return redis74
	case used&ActiveTimes != 0:
		return redis72
	case used&(Streams|Functions) != 0:
		return redis70
	}
	return redis5
}

// Readers names the servers that read a version.
func Readers(version int) string {
	return map[int]string{
		redis5: "Redis 5 and later, and Valkey", redis70: "Redis 7.0 and later, and Valkey", redis72: "Redis 7.2 and later, and Valkey",
		redis74: "Redis 7.4 and later", redis86: "Redis 8.6 and later", Version: "Redis 8.8 and later", valkey9: "Valkey 9 and later",
	}[version]
}

// DefaultIdempotence is what a Redis gives a stream that has no settings of its own.
var DefaultIdempotence = streams.Idempotence{Seconds: 100, MaxSize: 100}

// FeaturesOf returns what a server needs in order to hold a value.
func FeaturesOf(ks Keyspace, entry keyspace.Entry) Features {
	switch entry.Kind {
	case keyspace.Bloom:
		return BloomFilters
	case keyspace.Stream:
		return streamFeatures(entry.Object.(*streams.Stream), ks.Now())
	case keyspace.Hash:
		if earliestDeadline(ks, entry) != 0 {
			return FieldDeadlines
		}
	}
	return 0
}

func streamFeatures(s *streams.Stream, now int64) Features {
	used, state := Streams, s.Idempotence()
	if state.Seconds != DefaultIdempotence.Seconds || state.MaxSize != DefaultIdempotence.MaxSize || lengthOf(s.Producers(now)) > 0 {
		used |= IdempotentIDs
	}
	for _, g := range consumergroups.Export(s) {
		if g.Released > 0 {
			used |= ReleasedEntries
		}
		for co := range g.Consumers() {
			if co.Active != co.Seen {
				used |= ActiveTimes
			}
		}
	}
	return used
}
