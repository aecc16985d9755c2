package strings

import (
	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
	"example.org/broker/keyspace"
)

const errTooLong command.Error = "ERR string exceeds maximum allowed size (proto-max-bulk-len)"

// Range is a range of bytes or bits, ends included. A negative position counts from the end.
type Range struct{ First, Last int64 }

// ParseRange reads the two ends of a range.
func ParseRange(first, last []byte) (r Range, err error) {
	if r.First, err = command.Int(first); err == nil {
		r.Last, err = command.Int(last)
	}
	return r, err
}

// Inverted reports whether both ends count from the end, and are in the wrong order.
func (r Range) Inverted() bool { return r.First < 0 && r.Last < r.First }

// Within returns the positions from start up to end that the range has in the given length. Unlike in a
// list, a Last that lies before the beginning means the beginning.
func (r Range) Within(length int) (start, end int) {
	start, count := command.Range(r.First, max(r.Last, -int64(length)), length)
	return start, start + count
}

func strLen(c *keyspace.Call) error {
	v, err := Read(c, c.Args[1])
	if err == nil {
		c.Reply.Int(v.Len())
	}
	return err
}

func getRange(c *keyspace.Call) error {
	r, err := ParseRange(c.Args[2], c.Args[3])
	if err != nil {
		return err
	}
	v, err := Read(c, c.Args[1])
	if err != nil {
		return err
	}
	var start, end int
	if !r.Inverted() {
		start, end = r.Within(v.Len())
	}
	v.Reply(c.Reply, start, end)
	return nil
}

func setRange(c *keyspace.Call) error {
	key, data := c.Args[1], c.Args[3]
	offset, err := command.Int(c.Args[2])
	if err != nil {
		return err
	}
	if offset < 0 {
		return command.Error("ERR offset is out of range")
	}
	e, err := Edit(c, key)
	switch {
	case err != nil:
		return err
	case len(data) == 0:
	case offset > MaxLen(c)-int64(len(data)):
		return errTooLong
	default:
		e.WriteAt(data, int(offset))
		c.Changed(key, config.EventString, "setrange")
	}
	c.Reply.Int(e.Len())
	return nil
}

func appendTo(c *keyspace.Call) error {
	key, data := c.Args[1], c.Args[2]
	e, err := Edit(c, key)
	if err != nil {
		return err
	}
	if int64(e.Len()+len(data)) > MaxLen(c) {
		return errTooLong
	}
	e.WriteAt(data, e.Len())
	c.Changed(key, config.EventString, "append")
	c.Reply.Int(e.Len())
	return nil
}
