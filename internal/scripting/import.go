package scripting

import (
	"fmt"
	"math"

	"github.com/rs/zerolog"

	"example.org/broker/keyspace"
)

// Import adds a library from another server. Its code runs once, to show that it loads here.
func (ls *Libraries) Import(db *keyspace.DB, code []byte, memoryLimit int64) error {
	l, err := parseLibrary(code)
	if err != nil {
		return err
	}
	if memoryLimit == 0 {
		memoryLimit = math.MaxInt
	}
	call := Call{DB: db, Engine: New(importHost{memoryLimit: int(memoryLimit)}, ls, zerolog.Nop())}
	if err := call.install(keepAll, l); err != nil {
		return fmt.Errorf("%s: %w", l.name, err)
	}
	return nil
}

// Len is the number of libraries.
func (ls *Libraries) Len() int { return len(ls.byName) }

// importHost is enough of a Host for a library to register its functions, which can run no command.
type importHost struct {
	Host
	memoryLimit int
}

func (h importHost) MemoryLimit() int { return h.memoryLimit }
