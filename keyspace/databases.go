package keyspace

import (
	"math"

	"example.org/broker/internal/command"
)

const errNoSuchDB command.Error = "ERR DB index is out of range"

// ParseDB returns the database whose index a client gave.
func (ks *Keyspace) ParseDB(arg []byte) (*DB, error) {
	index, err := command.IntBetween(arg, math.MinInt32, math.MaxInt32)
	if err != nil {
		return nil, err
	}
	return ks.existingDB(index)
}

func (ks *Keyspace) existingDB(index int64) (*DB, error) {
	if index < 0 || index >= int64(len(ks.dbs)) {
		return nil, errNoSuchDB
	}
	return &ks.dbs[index], nil
}

func dbSize(c *Call) error {
	c.Reply.Int(c.DB.Len())
	return nil
}

func swapDB(c *Call) error {
	first, err := command.IntBetween(c.Args[1], math.MinInt32, math.MaxInt32)
	if err != nil {
		return command.Error("ERR invalid first DB index")
	}
	second, err := command.IntBetween(c.Args[2], math.MinInt32, math.MaxInt32)
	if err != nil {
		return command.Error("ERR invalid second DB index")
	}
	a, err := c.DB.keyspace.existingDB(first)
	if err != nil {
		return err
	}
	b, err := c.DB.keyspace.existingDB(second)
	if err != nil {
		return err
	}
	if a != b {
		ofA := a.contents
		a.replace(b.contents)
		b.replace(ofA)
		if r := &c.DB.keyspace.review; r.due() {
			r.request() // keys that it has yet to see may now be behind it
		}
		c.ChangedQuietly()
	}
	c.Reply.OK()
	return nil
}

func flushDB(c *Call) error { return flush(c, c.DB.keyspace.dbs[c.DB.index:][:1]) }

func flushAll(c *Call) error { return flush(c, c.DB.keyspace.dbs[:]) }

// flush always frees in the background, so SYNC and ASYNC make no difference.
func flush(c *Call, dbs []DB) error {
	if len(c.Args) > 2 || len(c.Args) == 2 && !command.Is(c.Args[1], "SYNC") && !command.Is(c.Args[1], "ASYNC") {
		return command.ErrSyntax
	}
	for i := range dbs {
		if db := &dbs[i]; db.Len() > 0 {
			c.Chunks().Discard(db.table)
			db.replace(db.keyspace.emptyContents())
			c.ChangedQuietly()
		}
	}
	c.DB.keyspace.observer.Flushed()
	c.Reply.OK()
	return nil
}
