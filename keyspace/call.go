package keyspace

import (
	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
	"example.org/broker/internal/resp"
	"example.org/broker/storage"
	"example.org/broker/storage/table"
)

// Family is a family of commands that work on keys.
type Family = command.Family[*Call]

// Command declares a command that works on keys.
type Command = command.Def[*Call]

// Call is a command being executed: live, again for a client that waited, or from the journal.
//
// A command that changed something is recorded in the journal as it was given, with its database and
// its time, and must do the same when it runs again on the same data. One whose outcome depends on
// anything else (chance, a setting, the order of a hash table) calls Record with that outcome.
type Call struct {
	// Args has the command's name and its arguments, which are valid until the handler returns.
	Args  [][]byte
	Reply *resp.Writer
	DB    *DB
	// CanBlock is false inside a transaction and during a replay.
	CanBlock bool
	// InScript is true for a command that a script calls.
	InScript bool
	// Retried is true when the command has blocked before, and now runs again.
	Retried bool
	// NoTouch keeps the command from counting as a use of its keys, as after CLIENT NO-TOUCH.
	NoTouch bool
	// Authorize, if set, returns an error unless the caller could give the same command this key instead.
	// It is for a key that a policy names. Unless the command needs that key, a refusal is not logged.
	Authorize func(key []byte, needed bool) error
	// Wait is what the command waits for, after it returned ErrBlocked.
	Wait Wait

	changed, recorded         bool
	hits, misses, messagesOut int64 // the keyspace's, before the command
}

// Run executes a handler and records what it changed. Clients' commands come through Try.
func (c *Call) Run(handler func(*Call) error) error {
	ks := c.DB.keyspace
	c.changed, c.recorded = false, false
	ks.noTouch, ks.countedKey = c.NoTouch, nil
	err := handler(c)
	if len(ks.unweighed) > maxUnweighed {
		ks.weigh()
	}
	if c.changed && !c.recorded {
		c.Record(c.Args...)
	}
	if ks.journal.mirror != nil {
		ks.journal.mirror.Ran()
	}
	return err
}

// Now is the command's time, in Unix milliseconds.
func (c *Call) Now() int64 { return c.DB.keyspace.Now }

// Config returns the server's settings.
func (c *Call) Config() *config.Config { return c.DB.keyspace.config }

// Chunks is what new objects need in order to be stored.
func (c *Call) Chunks() *storage.Chunks { return c.DB.keyspace.chunks }

// Scratch returns an empty slice with room for a packed value, to use until the handler returns.
func (c *Call) Scratch() []byte { return c.DB.keyspace.value[:0] }

// Changed must follow every change to a key. It has the command recorded, fails the transactions that
// watch the key, wakes the clients that wait for it, and publishes the event.
func (c *Call) Changed(key []byte, class config.Events, event string) {
	c.changedIn(c.DB, key, class, event)
}

func (c *Call) changedIn(db *DB, key []byte, class config.Events, event string) {
	c.changed = true
	db.noteChange(key)
	db.touch(key)
	db.Notify(key, class, event)
}

// Overwritten publishes the events of a command that deleted a key's value, of kind old, to put another
// in its place. DB.Overwrite does so by itself.
func (c *Call) Overwritten(key []byte, old, now Kind) { c.DB.notifyOverwritten(key, old, now) }

// ChangedQuietly is for a change that must be recorded, but that Redis does not count as a change to
// the key, such as a delivery to a consumer.
func (c *Call) ChangedQuietly() { c.changed = true }

// Remove deletes a key that the command has looked up, and reports it as DEL does.
func (c *Call) Remove(key []byte) {
	c.DB.Delete(key)
	c.Changed(key, config.EventGeneric, "del")
}

// Record puts a command into the journal instead of the one that runs. It may be called several times.
func (c *Call) Record(words ...[]byte) {
	c.recorded = true
	c.DB.Record(words...)
}

// Read returns the object at a key for reading, or nil if there is no such key. It is for kinds whose
// values are always objects of type T.
func Read[T Object](c *Call, key []byte) (T, error) {
	ref := c.DB.ReadRef(key)
	return objectOf[T](ref, ref.Object())
}

// Edit is Read for a command that may go on to change the object.
func Edit[T Object](c *Call, key []byte) (T, error) { return objectOf[T](c.DB.edit(key)) }

func objectOf[T Object](ref table.Ref, held Object) (T, error) {
	object, ok := held.(T)
	if ref.Found() && !ok {
		return object, command.ErrWrongType
	}
	return object, nil
}

// Replaying reports whether the command comes from the journal. It succeeded once, so a limit that a
// setting imposes now must not refuse it.
func (c *Call) Replaying() bool { return c.DB.keyspace.journal.replaying }

// CountIn counts messages that a list or a stream has taken in. The number of commands says little about
// that, since one may carry thousands or none.
func (c *Call) CountIn(messages int) { c.DB.keyspace.Stats.MessagesIn += int64(messages) }

// CountOut counts messages that were handed to a consumer.
func (c *Call) CountOut(messages int) { c.DB.keyspace.Stats.MessagesOut += int64(messages) }
