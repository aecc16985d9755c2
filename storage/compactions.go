package storage

import (
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/table"
)

// Badger's compactions run when they like. One that cannot make a table says nothing, and deletes its
// inputs all the same. The only calls that they make to us are for the log, at some useful moments.
const (
	beforeMemTable = "Flushing memtable, mt.size"
	beforeTable    = "[%d] LOG Compact. Added"
	afterAllTables = "Discard stats:"
)

// compactions is a logger that holds a compaction back until its next table fits, and never lets one
// finish that has lost a table.
type compactions struct {
	badger.Logger
	room     *room
	patience time.Duration // for a table to appear

	internals atomic.Pointer[internals] // nil until Badger is open
	halted    chan struct{}
	halt      func()

	mu       sync.Mutex
	verified uint64 // the tables before it were all made
}

func newCompactions(log badger.Logger, r *room) *compactions {
	c := &compactions{Logger: log, room: r, patience: time.Minute, halted: make(chan struct{})}
	c.halt = sync.OnceFunc(func() { close(c.halted) })
	return c
}

func (c *compactions) begin(in *internals) {
	c.verified = in.nextTable.Load()
	c.internals.Store(in)
}

func (c *compactions) Debugf(format string, _ ...any) {
	switch {
	case strings.HasPrefix(format, beforeMemTable):
		_ = c.room.claimBriefly(c.room.headroom() / 2) // a write is under way, which cannot be called off
	case strings.HasPrefix(format, beforeTable):
		c.awaitRoom()
	case strings.HasPrefix(format, afterAllTables):
		c.verify()
	}
}

func (c *compactions) awaitRoom() {
	for c.stayIfHalted(); IsShortage(c.room.claim(c.room.headroom() / 2)); c.stayIfHalted() {
		time.Sleep(lookInterval)
	}
}

// stayIfHalted parks the compaction for good, before it has changed anything that counts.
func (c *compactions) stayIfHalted() {
	select {
	case <-c.halted:
		select {}
	default:
	}
}

// verify waits for every table that has been given a number. None of them can have been deleted since,
// as only a compaction that has passed here deletes any.
func (c *compactions) verify() {
	in := c.internals.Load()
	if in == nil { // Badger may be waiting for this compaction in order to open
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for next := in.nextTable.Load(); c.verified < next; c.verified++ {
		path := table.NewFilename(c.verified, c.room.dir)
		for waited := time.Duration(0); !hasContents(path); waited += time.Millisecond {
			if waited > c.patience {
				c.Errorf("cannot make %s; the compaction is stopped before it loses anything", path)
				c.halt()
			}
			c.stayIfHalted()
			time.Sleep(time.Millisecond)
		}
	}
	c.stayIfHalted()
}

func hasContents(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() > 0
}
