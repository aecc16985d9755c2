package keyspace

// CountIn counts messages that a list or a stream has taken in. The number of commands says little about
// that, since one may carry thousands or none.
func (c *Call) CountIn(messages int) { c.DB.keyspace.Stats.MessagesIn += int64(messages) }

// CountOut counts messages that were handed to a consumer.
func (c *Call) CountOut(messages int) { c.DB.keyspace.Stats.MessagesOut += int64(messages) }
