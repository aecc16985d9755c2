package sortedsets

import (
	"strings"

	"example.org/broker/internal/command"
	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
)

func zcard(c *keyspace.Call) error {
	set, err := Read(c, c.Args[1])
	if err == nil {
		c.Reply.Int(set.Len())
	}
	return err
}

func zscore(c *keyspace.Call) error {
	set, err := Read(c, c.Args[1])
	if err == nil {
		set.writeScore(c.Reply, c.Args[2])
	}
	return err
}

func zmscore(c *keyspace.Call) error {
	set, err := Read(c, c.Args[1])
	if err != nil {
		return err
	}
	c.Reply.Array(len(c.Args[2:]))
	for _, member := range set.tree.Index().Expected(c.Args[2:], 1) {
		set.writeScore(c.Reply, member)
	}
	return nil
}

func (s Set) writeScore(w *resp.Writer, member []byte) {
	if score, found := s.Score(member); found {
		w.Double(score)
	} else {
		w.Null()
	}
}

// rank is ZRANK and ZREVRANK.
func (from end) rank(c *keyspace.Call) error {
	withScore := len(c.Args) > 3
	switch {
	case len(c.Args) > 4:
		return command.ErrArity(strings.ToLower(string(c.Args[0])))
	case withScore && !command.Is(c.Args[3], "WITHSCORE"):
		return command.ErrSyntax
	}
	set, err := Read(c, c.Args[1])
	if err != nil {
		return err
	}
	score, found := set.Score(c.Args[2])
	if !found {
		if withScore {
			c.Reply.NullArray()
		} else {
			c.Reply.Null()
		}
		return nil
	}
	rank := set.rank(Element{c.Args[2], score})
	if from == highest {
		rank = set.Len() - 1 - rank
	}
	if withScore {
		c.Reply.Array(2)
		c.Reply.Int(rank)
		c.Reply.Double(score)
	} else {
		c.Reply.Int(rank)
	}
	return nil
}
