package sortedsets

import (
	"math"
	"math/rand/v2"

	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
)

const errTooMany command.Error = "ERR value is out of range"

// maxRepeats bounds a draw with repetition, whose time and reply the set itself does not. It is the
// same for hashes and sets.
const maxRepeats = 1 << 24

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
	count, err := command.IntBetween(c.Args[2], -math.MaxInt64, math.MaxInt64)
	withScores := len(c.Args) > 3
	switch {
	case err != nil:
		return err
	case len(c.Args) > 4 || withScores && !command.Is(c.Args[3], "WITHSCORES"):
		return command.ErrSyntax
	case withScores && max(count, -count) > math.MaxInt64/2:
		return errTooMany
	}
	set, err := Read(c, c.Args[1])
	if err != nil {
		return err
	}
	w, shape, size := c.Reply, listing(c.Reply, withScores), set.Len()
	switch {
	case size == 0 || count >= int64(size):
		shape.begin(w, size)
		shape.writeSpan(w, set, set.all(), highest)
	case count >= 0:
		shape.begin(w, int(count))
		drawDistinct(int(count), size, func(rank int) { shape.write(w, set.at(rank)) })
	case -count > maxRepeats:
		return errTooMany
	default:
		shape.begin(w, int(-count))
		for ; count < 0 && !w.Overflowed(); count++ {
			shape.write(w, set.at(rand.IntN(size)))
		}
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
