package keyspace

// Obey runs changes that another server has decided on. Nothing is overdue meanwhile, whatever our clock
// says: that server deletes what has expired, and until then may well go on to change it.
func (ks *Keyspace) Obey(changes func()) {
	paused := ks.Paused
	ks.obeying, ks.Paused = true, false
	defer func() { ks.obeying, ks.Paused = false, paused }()
	changes()
}
