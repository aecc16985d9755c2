package streams

import (
	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
	"example.org/broker/keyspace"
)

// Policy says what deleting an entry has to do with the groups that refer to it.
type Policy uint8

// The policies.
const (
	KeepRef Policy = iota // the entry goes, and stays on pending lists
	DelRef                // the entry goes, from pending lists too
	Acked                 // the entry stays unless every group has read and acknowledged it
)

var policyNames = [...]string{KeepRef: "KEEPREF", DelRef: "DELREF", Acked: "ACKED"}

func parsePolicy(arg []byte) (Policy, bool) {
	for policy, name := range policyNames {
		if command.Is(arg, name) {
			return Policy(policy), true
		}
	}
	return KeepRef, false
}

// What XDELEX and XACKDEL answer for each ID.
const (
	NotFound = -1
	Deleted  = 1
	Kept     = 2
)

// Deletion is the arguments "[KEEPREF | DELREF | ACKED] IDS numids id [id ...]".
type Deletion struct {
	Policy Policy
	IDs    [][]byte
}

// ParseDeletion parses the options, in any order, and leaves the IDs as they are.
func ParseDeletion(args [][]byte) (d Deletion, err error) {
	hasPolicy := false
	for len(args) > 0 {
		if policy, ok := parsePolicy(args[0]); ok && !hasPolicy {
			d.Policy, hasPolicy, args = policy, true, args[1:]
			continue
		}
		if !command.Is(args[0], "IDS") || len(args) < 2 {
			return d, command.ErrSyntax
		}
		count, err := command.IntAtLeast(args[1], 1, command.Error("ERR Number of IDs must be a positive integer"))
		if err != nil {
			return d, err
		}
		if args = args[2:]; count > int64(len(args)) {
			return d, command.Error("ERR The `numids` parameter must match the number of arguments")
		}
		d.IDs, args = args[:count], args[count:]
	}
	if d.IDs == nil {
		return d, command.Error("ERR IDS option is required")
	}
	return d, nil
}

// Run answers with what each returns for the IDs, and reports the change if the stream lost entries.
// If s is nil, no ID is found.
func (d Deletion) Run(c *keyspace.Call, s *Stream, each func(ID) int) error {
	if s == nil {
		c.Reply.Array(len(d.IDs))
		for range d.IDs {
			c.Reply.Int(NotFound)
		}
		return nil
	}
	var few [16]ID
	ids, err := ParseIDs(few[:0], d.IDs)
	if err != nil {
		return err
	}
	s.needToDelete(ids)
	length := s.Len()
	c.Reply.Array(len(ids))
	for _, id := range ids {
		c.Reply.Int(each(id))
	}
	if s.Len() < length {
		c.Changed(c.Args[1], config.EventStream, "xdel")
	}
	return nil
}

func xdel(c *keyspace.Call) error {
	s, err := Edit(c, c.Args[1])
	if err != nil {
		return err
	}
	deleted := 0
	if s != nil {
		var few [16]ID
		ids, err := ParseIDs(few[:0], c.Args[2:])
		if err != nil {
			return err
		}
		s.needToDelete(ids)
		for _, id := range ids {
			if s.delete(id) {
				deleted++
			}
		}
	}
	if deleted > 0 {
		c.Changed(c.Args[1], config.EventStream, "xdel")
	}
	c.Reply.Int(deleted)
	return nil
}

func xdelex(c *keyspace.Call) error {
	s, err := Edit(c, c.Args[1])
	if err != nil {
		return err
	}
	d, err := ParseDeletion(c.Args[2:])
	if err != nil {
		return err
	}
	return d.Run(c, s, func(id ID) int { return s.Delete(c, id, d.Policy) })
}

// Delete deletes an entry as a part of Deletion.Run, and returns NotFound, Deleted or Kept.
func (s *Stream) Delete(c *keyspace.Call, id ID, policy Policy) int {
	switch {
	case s.Groups == nil:
	case policy == Acked && (s.Groups.Delivered().Less(id) || s.Groups.Pending(id)):
		return Kept
	case policy == DelRef && s.Groups.Forget(id, id):
		c.ChangedQuietly()
	}
	if s.delete(id) {
		return Deleted
	}
	return NotFound
}

func (s *Stream) delete(id ID) bool {
	position, entry := s.search(id)
	if entry == nil {
		return false
	}
	s.remove(position, 1)
	if s.maxDeleted.Less(id) {
		s.maxDeleted = id
	}
	if s.Groups != nil {
		s.Groups.Deleted(id)
	}

	b := s.blocks.holding(id)
	wasFirst := position == 0 || !s.blocks.end(b-1).Less(s.at(position-1).ID())
	if wasFirst && (position == s.Len() || s.blocks.end(b).Less(s.at(position).ID())) {
		s.blocks.remove(b, 1)
	}
	if t := s.Tracer(); t != nil {
		t.Deleted(id)
	}
	return true
}
