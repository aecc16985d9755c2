package hashes

import (
	"example.org/broker/internal/config"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/internal/dictionary"
)

// A field expires when a command names it after its deadline, or when its hash's alarm rings. Either
// way the journal gets an HDEL ahead of the command, since nothing expires during a replay. Commands
// that walk a hash skip what is overdue.

var wordHDel = []byte("HDEL")

func ring(c *keyspace.Call, key []byte) {
	entry, _ := c.DB.Peek(key)
	h := dictionary.Of(entry)
	expire(c, key, &h, h.Overdue(c.Now()))
}

// expireAmong deletes those of the fields that are overdue.
func expireAmong(c *keyspace.Call, key []byte, h *dictionary.Dict, f fields) {
	var overdue [][]byte
	for name := range f.all {
		if _, deadline, _ := h.Get(name); c.DB.Passed(deadline) {
			overdue = append(overdue, name)
		}
	}
	expire(c, key, h, overdue)
}

// excerpt returns a copy of a hash that has only those of the fields that are not overdue.
func excerpt(c *keyspace.Call, h *dictionary.Dict, f fields) dictionary.Dict {
	live := dictionary.Detached(c.Chunks(), keyspace.Hash)
	for name := range f.all {
		if value, deadline, found := h.Get(name); found && !c.DB.Passed(deadline) {
			live.Put(name, value, deadline)
		}
	}
	return live
}

// expireAll deletes every overdue field, except during a pause.
func expireAll(c *keyspace.Call, key []byte, h *dictionary.Dict) {
	for c.DB.Passed(h.Due()) && !c.DB.Paused() {
		expire(c, key, h, h.Overdue(c.Now()))
	}
}

// expire deletes fields, and the key with the last of them. It leaves h ready for editing.
func expire(c *keyspace.Call, key []byte, h *dictionary.Dict, overdue [][]byte) {
	if len(overdue) == 0 {
		return
	}
	*h, _ = dictionary.Edit(c, keyspace.Hash, key)
	expired := c.Subkeys()
	for _, name := range overdue {
		if h.Delete(name) {
			expired.Add(name)
		}
	}
	h.Save(c.DB, key)
	c.DB.Record(append([][]byte{wordHDel, key}, overdue...)...)
	c.DB.SubkeysExpired(key, expired)
	if h.Len() == 0 {
		c.DB.Delete(key)
		c.DB.Notify(key, config.EventGeneric, "del")
		*h = dictionary.New(c, keyspace.Hash)
	}
}
