package mirror

import (
	"testing"

	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
	"example.org/broker/internal/engine"
	"example.org/broker/storage"
)

// What the effects do is tested against Redis, in package conformance.
func TestEveryRecordHasAnEffect(t *testing.T) {
	e, err := engine.Open(storage.Options{Dir: t.TempDir()}, new(config.Default()), engine.Unobserved{})
	if err != nil {
		t.Fatal(err)
	}
	defer e.Store.Close()
	records := e.Commands()
	for _, cmd := range records.All {
		// The records that no client can send have no summary, and may have no flags.
		if cmd.Run != nil && (cmd.Flags.Has(command.Write) || cmd.Summary == "") && effects[cmd.Name] == nil {
			t.Errorf("%s can stand in the journal, and effects.go does not say what replicas get for it", cmd.Name)
		}
	}
	for name := range effects {
		if records.Named(name) == nil {
			t.Errorf("effects.go has %s, and the journal has not", name)
		}
	}
}
