package strings

import "example.org/broker/keyspace"

func get(c *keyspace.Call) error {
	entry, found := c.DB.Read(c.Args[1])
	value, err := valueOf(entry)
	if err == nil {
		replyValue(c, value, found)
	}
	return err
}

func replyValue(c *keyspace.Call, value []byte, found bool) {
	if found {
		c.Reply.Bulk(value)
	} else {
		c.Reply.Null()
	}
}
