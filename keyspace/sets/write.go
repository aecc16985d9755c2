package sets

import (
	"bytes"

	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/internal/dictionary"
)

var wordSRem = []byte("SREM")

func sadd(c *keyspace.Call) error { return changeMembers(c, true, "sadd") }

func srem(c *keyspace.Call) error { return changeMembers(c, false, "srem") }

func changeMembers(c *keyspace.Call, adding bool, event string) error {
	key := c.Args[1]
	s, err := edit(c, key)
	if err != nil {
		return err
	}
	count := 0
	for _, member := range s.Index().Expected(c.Args[2:], 1) {
		if adding && s.Add(member) || !adding && s.Delete(member) {
			count++
		}
	}
	if count > 0 {
		changed(c, key, &s, event)
	}
	c.Reply.Int(count)
	return nil
}

func smove(c *keyspace.Call) error {
	from, to, member := c.Args[1], c.Args[2], c.Args[3]
	target, exists := c.DB.Peek(to)
	source, err := edit(c, from)
	if err != nil {
		return err
	}
	if source.Len() > 0 && exists && target.Kind != keyspace.Set {
		return command.ErrWrongType
	}
	found := source.Has(member)
	if found && !bytes.Equal(from, to) {
		source.Delete(member)
		changed(c, from, &source, "srem")
		if destination, _ := edit(c, to); destination.Add(member) {
			changed(c, to, &destination, "sadd")
		}
	}
	c.Reply.Flag(found)
	return nil
}

// spop records what chance chose as an SREM.
func spop(c *keyspace.Call) error {
	if len(c.Args) > 2 {
		return popMany(c)
	}
	key := c.Args[1]
	s, err := edit(c, key)
	if err != nil {
		return err
	}
	if s.Len() == 0 {
		c.Reply.Null()
		return nil
	}
	member := s.Random().Member
	c.Reply.Bulk(member)
	c.Record(wordSRem, key, member)
	s.Delete(member)
	changed(c, key, &s, "spop")
	return nil
}

func popMany(c *keyspace.Call) error {
	if len(c.Args) > 3 {
		return command.ErrSyntax
	}
	count, err := command.IntAtLeast(c.Args[2], 0, command.ErrNotPositive)
	if err != nil {
		return err
	}
	key := c.Args[1]
	s, err := edit(c, key)
	switch {
	case err != nil:
		return err
	case count == 0 || s.Len() == 0:
		c.Reply.Set(0)
	case count >= int64(s.Len()):
		replyMembers(c, &s)
		c.Changed(key, config.EventSet, "spop")
		c.Remove(key)
	default:
		popSome(c, key, &s, int(count))
	}
	return nil
}

// popSome takes fewer members than the set has.
func popSome(c *keyspace.Call, key []byte, s *set, count int) {
	record := append(make([][]byte, 0, 2+count), wordSRem, key)
	s.Draw(dictionary.Draw(count), func(item keyspace.Item) bool {
		record = append(record, bytes.Clone(item.Member))
		return true
	})
	c.Reply.Set(count)
	for _, member := range record[2:] {
		c.Reply.Bulk(member)
		s.Delete(member)
	}
	c.Record(record...)
	changed(c, key, s, "spop")
}
