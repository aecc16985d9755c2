package keyspace

// TouchAll must follow a Decode that changed the data under the clients. It fails every transaction
// that watches a key, and has every waiter tried again.
func (ks *Keyspace) TouchAll() {
	for i := range ks.dbs {
		db := &ks.dbs[i]
		for key := range db.watched {
			db.touch([]byte(key))
		}
		for _, waited := range db.waited {
			waited.markReady()
		}
	}
	ks.observer.Flushed()
}
