// Package hashes has the hash type: named fields with values, each of which may have a deadline.
package hashes

import (
	"example.org/broker/internal/config"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/internal/dictionary"
)

// Type describes the values to the keyspace.
var Type = dictionary.Describe(keyspace.Type{
	Kind: keyspace.Hash, Name: "hash", Encoding: encoding, Alarm: dictionary.Alarm, Ring: ring,
})

func encoding(entry keyspace.Entry, cfg *config.Config) string {
	switch h := dictionary.Of(entry); {
	case !h.Within(cfg.HashListpackEntries, cfg.HashListpackValue):
		return "hashtable"
	case h.Due() != 0:
		return "listpackex"
	}
	return "listpack"
}

// Field returns one field of the hash at a key, or false if there is no such hash or field. The value
// is valid until the database changes.
func Field(c *keyspace.Call, key, field []byte) ([]byte, bool) {
	h, err := read(c, key, names([][]byte{field}))
	if err != nil {
		return nil, false
	}
	value, _, found := h.Get(field)
	return value, found
}

// fields are the arguments that name a command's fields, with or without a value after each.
type fields struct {
	words [][]byte
	width int
}

func names(words [][]byte) fields { return fields{words, 1} }

func pairs(words [][]byte) fields { return fields{words, 2} }

func (f fields) len() int { return len(f.words) / f.width }

// all yields each name with its value, if it has one.
func (f fields) all(yield func(name, value []byte) bool) {
	for i := 0; i < len(f.words); i += f.width {
		if !yield(f.words[i], f.words[i+f.width-1]) {
			return
		}
	}
}

// read looks a hash up for reading the given fields, none of which is overdue in it.
func read(c *keyspace.Call, key []byte, f fields) (dictionary.Dict, error) {
	h, err := dictionary.Read(c, keyspace.Hash, key)
	if c.DB.Passed(h.Due()) {
		if c.DB.Paused() {
			return excerpt(c, &h, f), nil
		}
		expireAmong(c, key, &h, f)
	}
	return h, err
}

// edit is read for a command that may go on to change the hash, and then call changed.
func edit(c *keyspace.Call, key []byte, f fields) (dictionary.Dict, error) {
	h, err := dictionary.Edit(c, keyspace.Hash, key)
	if c.DB.Passed(h.Due()) {
		expireAmong(c, key, &h, f)
	}
	return h, err
}

// changed saves the hash at the command's key and reports an event, unless that is about no field. It
// deletes the key if the hash is left empty.
func changed(c *keyspace.Call, h *dictionary.Dict, event string, about keyspace.Subkeys) {
	if about.Len() == 0 {
		return
	}
	key := c.Args[1]
	h.Save(c.DB, key)
	c.ChangedSubkeys(key, event, about)
	if h.Len() == 0 {
		c.Remove(key)
	}
}

// subkeys lists the fields for an event that is about all of them.
func (f fields) subkeys(c *keyspace.Call) keyspace.Subkeys {
	about := c.Subkeys()
	for name := range f.all {
		about.Add(name)
	}
	return about
}

// replyValue answers with a field's value, or with null.
func replyValue(c *keyspace.Call, h *dictionary.Dict, name []byte) (deadline int64, found bool) {
	value, deadline, found := h.Get(name)
	if found {
		c.Reply.Bulk(value)
	} else {
		c.Reply.Null()
	}
	return deadline, found
}
