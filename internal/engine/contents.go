package engine

import (
	"slices"

	"example.org/broker/internal/scripting"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/bloom"
	"example.org/broker/keyspace/hashes"
	"example.org/broker/keyspace/policy"
	"example.org/broker/keyspace/sets"
	"example.org/broker/keyspace/sortedsets"
	"example.org/broker/keyspace/strings"
	"example.org/broker/storage"
	"example.org/broker/storage/blob"
)

// Contents is what a snapshot holds. Reading it takes little memory, however many keys there are and
// however large, and may panic as Snapshot.Root does.
type Contents struct {
	*keyspace.Unloaded
	Libraries *scripting.Libraries
	Policies  *policy.Rules
}

// ReadContents opens the root of a snapshot that was taken at the given time.
func ReadContents(d *storage.Decoder, now int64) Contents {
	// Lists and streams stay on disk by themselves.
	unloaded := []*keyspace.Type{hashes.Unloaded, sets.Unloaded, sortedsets.Unloaded, unloadedFlat(strings.Type), unloadedFlat(bloom.Type)}
	c := Contents{Unloaded: keyspace.DecodeUnloaded(d, slices.Concat(types, unloaded), now), Libraries: scripting.NewLibraries(d.Chunks())}
	c.Libraries.Decode(d)
	c.Policies = policy.DecodeRules(d)
	return c
}

// unloadedFlat returns a type whose objects are a *blob.Unloaded, which only its Len and Decode know of.
func unloadedFlat(of *keyspace.Type) *keyspace.Type {
	t := *of
	t.Decode = func(d *storage.Decoder) keyspace.Object { return blob.DecodeUnloaded(d) }
	return &t
}
