package keyspace

import (
	"strconv"

	"example.org/broker/internal/config"
)

// Notify publishes a keyspace event, if its class is turned on.
func (db *DB) Notify(key []byte, class config.Events, event string) {
	if db.keyspace.config.Events&class != 0 {
		db.publishEvent(key, event)
	}
}

func (db *DB) publishEvent(key []byte, event string) {
	events := db.keyspace.config.Events
	if events&config.EventsByKey != 0 {
		db.publish("__keyspace@", key, []byte(event))
	}
	if events&config.EventsByName != 0 {
		db.publish("__keyevent@", []byte(event), key)
	}
}

func (db *DB) publish(prefix string, subject, message []byte) {
	ks := db.keyspace
	channel := strconv.AppendInt(append(ks.scratch[:0], prefix...), int64(db.index), 10)
	channel = append(append(channel, "__:"...), subject...)
	both := append(channel, message...) //nolint:gocritic // one buffer for both keeps the arguments off the heap
	ks.observer.Publish(both[:len(channel)], both[len(channel):])
	if cap(both) <= MaxPacked {
		ks.scratch = both
	}
}

func (db *DB) notifyOverwritten(key []byte, old, now Kind) {
	db.Notify(key, config.EventOverwritten, "overwritten")
	if old != now {
		db.Notify(key, config.EventTypeChanged, "type_changed")
	}
}
