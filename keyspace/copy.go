package keyspace

import (
	"bytes"

	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
)

func copyKey(c *Call) (err error) {
	from, to, target, replace := c.Args[1], c.Args[2], c.DB, false
	for options := c.Args[3:]; len(options) > 0; options = options[1:] {
		switch {
		case command.Is(options[0], "REPLACE"):
			replace = true
		case command.Is(options[0], "DB") && len(options) > 1:
			options = options[1:]
			if target, err = c.DB.keyspace.ParseDB(options[0]); err != nil {
				return err
			}
		default:
			return command.ErrSyntax
		}
	}
	if target == c.DB && bytes.Equal(from, to) {
		return errSameObject
	}

	original, found := c.DB.Read(from)
	if !found {
		c.Reply.Flag(false)
		return nil
	}
	old, taken := target.Peek(to)
	if taken && !replace {
		c.Reply.Flag(false)
		return nil
	}
	if err := c.Admit(to, original); err != nil {
		return err
	}
	if err := c.CheckCopy(original); err != nil {
		return err
	}
	clone := c.clone(original)
	target.Recreate(to, clone)
	c.changedIn(target, to, config.EventGeneric, "copy_to")
	if taken {
		target.notifyOverwritten(to, old.Kind, clone.Kind)
	}
	c.Reply.Flag(true)
	return nil
}

// Recreate is Put after Delete for a key that the command has looked up: the key counts as new. It keeps
// its place in the table if it can.
func (db *DB) Recreate(key []byte, entry Entry) {
	if _, replaced := db.put(key, entry); replaced {
		db.keyspace.noteCreation(db.table.Find(key))
		db.Notify(key, config.EventNew, "new")
	}
}

// clone returns an entry that shares no object with the given one.
func (c *Call) clone(entry Entry) Entry {
	t := c.TypeOf(entry.Kind)
	if entry.Object == nil {
		return entry
	}
	var clone Entry
	if t.Copy != nil {
		clone.Object = t.Copy(c.Chunks(), entry.Object)
	}
	if clone.Object == nil { // the type has no better way for this value
		clone, _ = t.Build(c.Chunks(), t.Items(entry))
	}
	entry.Value, entry.Object = clone.Value, clone.Object
	return entry
}
