package keyspace

import (
	"strconv"

	"example.org/broker/internal/config"
)

// Notify publishes a keyspace event, if its class is turned on or a policy asks for it by name.
func (db *DB) Notify(key []byte, class config.Events, event string) {
	if (db.keyspace.config.Events|db.keyspace.named)&class != 0 {
		db.publishEvent(key, class, event)
	}
}

func (db *DB) publishEvent(key []byte, class config.Events, event string) {
	ks := db.keyspace
	events := ks.config.Events
	if events&class == 0 {
		events = 0
	}
	if events&config.EventsByKey != 0 {
		db.publish(key, "__keyspace@", key, []byte(event))
	}
	switch {
	case events&config.EventsByName != 0:
		db.publish(key, "__keyevent@", []byte(event), key)
	case ks.rules.NamesEvent(event):
		if channel, message := db.notification("__keyevent@", []byte(event), key); ks.rules.NamesEventOf(channel) {
			ks.captureEvent(key, channel, message)
		}
	}
}

// publish sends a notification about a key.
func (db *DB) publish(key []byte, prefix string, subject, text []byte) {
	channel, message := db.notification(prefix, subject, text)
	db.keyspace.captureEvent(key, channel, message)
	db.keyspace.observer.Publish(channel, message)
}

// notification returns a channel and a message that are valid until the next.
func (db *DB) notification(prefix string, subject, text []byte) (channel, message []byte) {
	ks := db.keyspace
	channel = strconv.AppendInt(append(ks.scratch[:0], prefix...), int64(db.index), 10)
	channel = append(append(channel, "__:"...), subject...)
	both := append(channel, text...) //nolint:gocritic // one buffer for both keeps the arguments off the heap
	if cap(both) <= MaxPacked {
		ks.scratch = both
	}
	return both[:len(channel)], both[len(channel):]
}

func (db *DB) notifyOverwritten(key []byte, old, now Kind) {
	db.Notify(key, config.EventOverwritten, "overwritten")
	if old != now {
		db.Notify(key, config.EventTypeChanged, "type_changed")
	}
}
