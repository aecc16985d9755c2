package sortedsets

import "example.org/broker/keyspace"

func zrem(c *keyspace.Call) error {
	ed, err := edit(c, c.Args[1])
	if err != nil {
		return err
	}
	removed := 0
	for _, member := range ed.tree.Index().Expected(c.Args[2:], 1) {
		if ed.remove(member) {
			removed++
		}
	}
	if removed > 0 {
		ed.save(c, c.Args[1], "zrem")
	}
	c.Reply.Int(removed)
	return nil
}

var removalEvents = [...]string{byRank: "zremrangebyrank", byScore: "zremrangebyscore", byMember: "zremrangebylex"}

// removeRange is the three commands above.
func (by measure) removeRange(c *keyspace.Call) error {
	low, high, err := by.parseBounds(c.Args[2], c.Args[3])
	if err != nil {
		return err
	}
	ed, err := edit(c, c.Args[1])
	if err != nil {
		return err
	}
	span := ed.span(low, high, lowest)
	if span.Len() > 0 {
		ed.removeSpan(span)
		ed.save(c, c.Args[1], removalEvents[by])
	}
	c.Reply.Int(span.Len())
	return nil
}
