package keyspace

// Watcher is the keys that one client watches. The zero value watches none.
type Watcher struct {
	keys    []watchedKey
	touched bool
}

type watchedKey struct {
	db  *DB
	key string
}

// Watch adds a key.
func (w *Watcher) Watch(db *DB, key []byte) {
	db.Peek(key) // one that is already overdue must not count as changing later
	watchers := db.watched[string(key)]
	if _, known := watchers[w]; known {
		return
	}
	name := string(key)
	if watchers == nil {
		watchers = map[*Watcher]struct{}{}
		db.watched[name] = watchers
	}
	watchers[w] = struct{}{}
	w.keys = append(w.keys, watchedKey{db, name})
}

// Len is the number of keys watched.
func (w *Watcher) Len() int { return len(w.keys) }

// Touched reports whether any of the keys has changed or expired since it was added.
func (w *Watcher) Touched() bool {
	for _, k := range w.keys {
		k.db.Peek([]byte(k.key))
	}
	return w.touched
}

// Clear forgets all keys.
func (w *Watcher) Clear() {
	for _, k := range w.keys {
		watchers := k.db.watched[k.key]
		if delete(watchers, w); len(watchers) == 0 {
			delete(k.db.watched, k.key)
		}
	}
	*w = Watcher{}
}
