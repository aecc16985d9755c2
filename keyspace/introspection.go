package keyspace

// Spoiled reports whether a watched key is known to have changed. Unlike Touched, it expires nothing.
func (w *Watcher) Spoiled() bool { return w.touched }

// WatchedKeys is the number of keys that some client watches.
func (ks *Keyspace) WatchedKeys() (count int) {
	for i := range ks.dbs {
		count += len(ks.dbs[i].watched)
	}
	return count
}

// Wrote reports whether the last command changed something.
func (c *Call) Wrote() bool { return c.changed || c.recorded }
