package keyspace

import (
	"bytes"
	"fmt"

	"example.org/broker/internal/config"
)

const subkeyChannels = config.EventSubkeysByKey | config.EventSubkeysByName | config.EventSubkeysByItem |
	config.EventSubkeysByKeyAndName

// Subkeys gathers the fields of a hash that one event is about. Their names must stay valid until the
// event is reported, and are kept only if a notification will carry them.
type Subkeys struct {
	count  int
	wanted bool
	names  [][]byte
}

// Subkeys starts an empty list.
func (c *Call) Subkeys() Subkeys {
	events := c.Config().Events
	return Subkeys{wanted: events&config.EventHash != 0 && events&subkeyChannels != 0}
}

// Add notes a field.
func (s *Subkeys) Add(name []byte) {
	if s.count++; s.wanted {
		s.names = append(s.names, name)
	}
}

// Len is the number of fields noted.
func (s *Subkeys) Len() int { return s.count }

// ChangedSubkeys is Changed for an event that is about some fields of a hash.
func (c *Call) ChangedSubkeys(key []byte, event string, subkeys Subkeys) {
	c.Changed(key, config.EventHash, event)
	c.DB.notifySubkeys(key, event, subkeys.names)
}

// SubkeysExpired reports that overdue fields were deleted. Unlike ChangedSubkeys it does not count
// as the running command's doing: see DB.Record.
func (db *DB) SubkeysExpired(key []byte, subkeys Subkeys) {
	db.keyspace.Stats.ExpiredSubkeys += int64(subkeys.count)
	db.touch(key)
	db.Notify(key, config.EventHash, "hexpired")
	db.notifySubkeys(key, "hexpired", subkeys.names)
}

// notifySubkeys publishes on the channels that are turned on, with the list as "1:a,2:bc":
//
//	S  __subkeyspace@0__:key             event|list
//	T  __subkeyevent@0__:event           3:key|list
//	I  __subkeyspaceitem@0__:key\nfield  event, for each field
//	V  __subkeyspaceevent@0__:event|key  list
func (db *DB) notifySubkeys(key []byte, event string, names [][]byte) {
	if len(names) == 0 {
		return
	}
	var list []byte
	for _, name := range names {
		list = fmt.Appendf(list, ",%d:%s", len(name), name)
	}
	list = list[1:]

	events := db.keyspace.config.Events
	if events&config.EventSubkeysByKey != 0 {
		db.publish(key, "__subkeyspace@", key, fmt.Appendf(nil, "%s|%s", event, list))
	}
	if events&config.EventSubkeysByName != 0 {
		db.publish(key, "__subkeyevent@", []byte(event), fmt.Appendf(nil, "%d:%s|%s", len(key), key, list))
	}
	// A line feed in the key would make the channel's name ambiguous.
	if events&config.EventSubkeysByItem != 0 && bytes.IndexByte(key, '\n') < 0 {
		for _, name := range names {
			db.publish(key, "__subkeyspaceitem@", fmt.Appendf(nil, "%s\n%s", key, name), []byte(event))
		}
	}
	if events&config.EventSubkeysByKeyAndName != 0 {
		db.publish(key, "__subkeyspaceevent@", fmt.Appendf(nil, "%s|%s", event, key), list)
	}
}
