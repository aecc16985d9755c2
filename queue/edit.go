package queue

import (
	"math"
	"slices"

	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
)

func lset(c *keyspace.Call) error {
	key := c.Args[1]
	l, err := keyspace.Edit[*list](c, key)
	if err != nil {
		return err
	}
	if l == nil {
		return command.ErrNoSuchKey
	}
	index, err := command.Int(c.Args[2])
	if err != nil {
		return err
	}
	i, inside := l.position(index)
	if !inside {
		return command.Error("ERR index out of range")
	}
	l.Replace(i, c.Args[3])
	l.changed(c, key, "lset")
	c.Reply.OK()
	return nil
}

func linsert(c *keyspace.Call) error {
	key, after := c.Args[1], command.Is(c.Args[2], "AFTER")
	if !after && !command.Is(c.Args[2], "BEFORE") {
		return command.ErrSyntax
	}
	l, err := keyspace.Edit[*list](c, key)
	if err != nil {
		return err
	}
	if l == nil {
		c.Reply.Int(0)
		return nil
	}
	pivot := l.find(make([]int, 0, 1), c.Args[3], search{count: 1})
	if len(pivot) == 0 {
		c.Reply.Int(-1)
		return nil
	}
	if after {
		pivot[0]++
	}
	if err := l.admit(c, key, 1); err != nil {
		return err
	}
	l.insert(pivot[0], c.Args[4])
	l.changed(c, key, "linsert")
	c.Reply.Int(l.Len())
	return nil
}

func lrem(c *keyspace.Call) error {
	count, err := command.IntBetween(c.Args[2], -math.MaxInt64, math.MaxInt64)
	if err != nil {
		return err
	}
	key := c.Args[1]
	l, err := keyspace.Edit[*list](c, key)
	if err != nil {
		return err
	}
	found := make([]int, 0, 8)
	if l != nil {
		found = l.find(found, c.Args[3], search{from: count < 0, count: max(count, -count)})
	}
	if len(found) > 0 {
		if count >= 0 {
			slices.Reverse(found)
		}
		l.deleteAll(found)
		l.changed(c, key, "lrem")
	}
	c.Reply.Int(len(found))
	return nil
}

// deleteAll deletes the elements at descending positions, each run of neighbours at once.
func (l *list) deleteAll(positions []int) {
	for len(positions) > 0 {
		run := 1
		for run < len(positions) && positions[run] == positions[0]-run {
			run++
		}
		l.delete(positions[run-1], run)
		positions = positions[run:]
	}
}

func ltrim(c *keyspace.Call) error {
	start, stop, err := parseRange(c)
	if err != nil {
		return err
	}
	key := c.Args[1]
	l, err := keyspace.Edit[*list](c, key)
	if err != nil {
		return err
	}
	if l != nil {
		first, count := command.Range(start, stop, l.Len())
		if first > 0 && count > 0 && first+count < l.Len() {
			l.Need(first+count-1, 1)
		}
		l.cut(left, first)
		l.cut(right, l.Len()-count)
		l.changed(c, key, "ltrim")
	}
	c.Reply.OK()
	return nil
}
