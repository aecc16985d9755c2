package sortedsets

import (
	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
)

// pop is ZPOPMIN and ZPOPMAX.
func (from end) pop(c *keyspace.Call) (err error) {
	count, shape := int64(1), flat
	switch {
	case len(c.Args) > 3:
		return command.ErrSyntax
	case len(c.Args) == 3:
		if count, err = command.IntAtLeast(c.Args[2], 0, command.ErrNotPositive); err != nil {
			return err
		}
		shape = listing(c.Reply, true)
	}
	ed, err := edit(c, c.Args[1])
	if err != nil {
		return err
	}
	span := from.part(ed.all(), 0, count)
	if shape.begin(c.Reply, span.Len()); span.Len() > 0 {
		from.take(c, c.Args[1], &ed, span, shape)
	}
	return nil
}

// blockingPop is BZPOPMIN and BZPOPMAX.
func (from end) blockingPop(c *keyspace.Call) error {
	keys := c.Args[1 : len(c.Args)-1]
	timeout, err := command.Seconds(c.Args[len(c.Args)-1], c.Now())
	if err != nil {
		return err
	}
	key, ed, err := firstSet(c, keys)
	if err != nil {
		return err
	}
	if ed.empty() {
		return c.Block(keyspace.Wait{Keys: keys, Kind: keyspace.SortedSet, Timeout: timeout})
	}
	c.Reply.Array(3)
	c.Reply.Bulk(key)
	from.take(c, key, &ed, from.part(ed.all(), 0, 1), flat)
	return nil
}

var multiPop = keyspace.MultiPop[end]{Kind: keyspace.SortedSet, ParseEnd: parseEnd, Try: tryMultiPop}

func parseEnd(arg []byte) (end, error) {
	switch {
	case command.Is(arg, "MIN"):
		return lowest, nil
	case command.Is(arg, "MAX"):
		return highest, nil
	}
	return lowest, command.ErrSyntax
}

func tryMultiPop(c *keyspace.Call, m command.MultiPop[end]) (popped bool, err error) {
	key, ed, err := firstSet(c, m.Keys)
	if ed.empty() {
		return false, err
	}
	span := m.End.part(ed.all(), 0, m.Count)
	c.Reply.Array(2)
	c.Reply.Bulk(key)
	paired.begin(c.Reply, span.Len())
	m.End.take(c, key, &ed, span, paired)
	return true, nil
}

// firstSet returns the first of the keys that exists, with an editor that is empty if none does.
func firstSet(c *keyspace.Call, keys [][]byte) ([]byte, editor, error) {
	for _, key := range keys {
		if ed, err := edit(c, key); !ed.empty() || err != nil {
			return key, ed, err
		}
	}
	return nil, editor{}, nil
}

// take moves a span at this end out of the set and into the reply.
func (from end) take(c *keyspace.Call, key []byte, ed *editor, span Span, shape shape) {
	shape.writeSpan(c.Reply, ed.Set, span, from)
	ed.removeSpan(span)
	if from == lowest {
		ed.save(c, key, "zpopmin")
	} else {
		ed.save(c, key, "zpopmax")
	}
}
