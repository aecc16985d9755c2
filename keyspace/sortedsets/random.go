package sortedsets

import (
	"math/rand/v2"

	"example.org/broker/keyspace"
	"example.org/broker/keyspace/internal/dictionary"
)

func zrandmember(c *keyspace.Call) error {
	if len(c.Args) > 2 {
		return randomMembers(c)
	}
	set, err := Read(c, c.Args[1])
	switch {
	case err != nil:
		return err
	case set.Len() == 0:
		c.Reply.Null()
	default:
		c.Reply.Bulk(set.at(rand.IntN(set.Len())).Member)
	}
	return nil
}

func randomMembers(c *keyspace.Call) error {
	draw, withScores, err := dictionary.ParseDrawWith(c.Args[2:], "WITHSCORES")
	if err != nil {
		return err
	}
	set, err := Read(c, c.Args[1])
	if err != nil {
		return err
	}
	w, shape, size := c.Reply, listing(c.Reply, withScores), set.Len()
	count, err := draw.Size(size)
	if err != nil {
		return err
	}
	switch shape.begin(w, count); {
	case draw < 0:
		for ; count > 0 && !w.Overflowed(); count-- {
			shape.write(w, set.at(rand.IntN(size)))
		}
	case count == size:
		shape.writeSpan(w, set, set.all(), highest)
	default:
		drawDistinct(count, size, func(rank int) { shape.write(w, set.at(rank)) })
	}
	return nil
}

// drawDistinct picks count of the ranks below size, in O(count). It is Floyd's algorithm, by which
// every subset is equally likely.
func drawDistinct(count, size int, pick func(rank int)) {
	drawn := make(map[int]bool, count)
	for last := size - count; last < size; last++ {
		rank := rand.IntN(last + 1)
		if drawn[rank] {
			rank = last
		}
		drawn[rank] = true
		pick(rank)
	}
}
