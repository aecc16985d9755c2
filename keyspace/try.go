package keyspace

import (
	"time"

	"example.org/broker/internal/config"
	"example.org/broker/internal/resp"
	"example.org/broker/storage"
)

// Try is Run for a handler that may meet data which is damaged, or not in memory. With an Attempt, it may
// be broken off with storage.ErrMiss, to be tried again as if for the first time. So a handler
//
//   - reads what it needs before its first change, with Chain.Need if it uses it later: until then a miss
//     delays no other client, and damage is only the command's error;
//   - calls ChangedQuietly, or Chunks.Alter, before it changes a plain field and goes on to use a chain.
func (c *Call) Try(handler func(*Call) error, attempt *storage.Attempt) (err error) {
	ks := c.DB.keyspace
	c.hits, c.misses, c.messagesOut = ks.Stats.Hits, ks.Stats.Misses, ks.Stats.MessagesOut
	ks.chunks.Begin(attempt)
	defer ks.chunks.End(&err)
	return c.Run(handler)
}

// Undo must follow a Try that was broken off. It takes back what a command can count without changing data.
func (c *Call) Undo() {
	stats := &c.DB.keyspace.Stats
	stats.Hits, stats.Misses, stats.MessagesOut = c.hits, c.misses, c.messagesOut
}

// tryRing calls a Type.Ring, and returns the milliseconds for which its key must rest. Work that meets
// damage is put off, since stopping would only meet it again after the restart. That is not possible
// once it is half done.
func (db *DB) tryRing(ring func(*Call, []byte), key []byte) (rest int64) {
	c := &Call{DB: db, Reply: &resp.Writer{}}
	err := func() (err error) {
		c.Chunks().Begin(nil)
		defer c.Chunks().End(&err)
		ring(c, key)
		return nil
	}()
	if err == nil {
		return 0
	}
	if c.Altered() {
		db.keyspace.journal.store.Abandon(err)
	}
	return time.Minute.Milliseconds()
}

// Warm has a key's value read ahead from the disk, for a command that is likely to come. It changes nothing.
func (db *DB) Warm(key []byte) {
	if object, ok := db.table.Find(key).Object().(interface{ Warm() }); ok {
		object.Warm()
	}
}

// Altered reports whether the command under Try has changed any data so far.
func (c *Call) Altered() bool { return c.Wrote() || c.Chunks().Altered() }

// Undoable reports whether nobody could tell that the command under Try has begun.
func (c *Call) Undoable() bool {
	ks := c.DB.keyspace
	return !c.Altered() && (ks.Stats.Misses == c.misses || ks.config.Events&config.EventMiss == 0)
}
