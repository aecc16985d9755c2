package engine

import (
	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
	"example.org/broker/storage"
)

// Unobserved is the observer of an engine that has no clients.
type Unobserved = unobserved

// State is the engine as a store sees it.
func (e *Engine) State() storage.State { return state{e} }

// Commands are those that the engine replays. A change to one's Run affects this engine only.
func (e *Engine) Commands() *command.Table[*keyspace.Call] { return e.commands }

// TypeName is what TYPE answers for a kind of value.
func TypeName(kind keyspace.Kind) string {
	for _, t := range types {
		if t.Kind == kind {
			return t.Name
		}
	}
	return "value"
}
