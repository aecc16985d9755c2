package keyspace

// Replaying reports whether the command comes from the journal. It succeeded once, so a limit that a
// setting imposes now must not refuse it.
func (c *Call) Replaying() bool { return c.DB.keyspace.journal.replaying }
