package server

import (
	"testing"

	"example.org/broker/internal/engine"
	"example.org/broker/keyspace"
)

func TestNoKeyExpiresIntoAFullJournal(t *testing.T) {
	s := &Server{Engine: &engine.Engine{Keyspace: &keyspace.Keyspace{Paused: true}}, journalFull: true}
	if s.unpause(); !s.Keyspace.Paused {
		t.Error("keys expire at the end of a pause")
	}
	if s.setReadOnly(false); !s.Keyspace.Paused {
		t.Error("keys expire after a cut-over")
	}
}
