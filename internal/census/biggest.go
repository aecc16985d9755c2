package census

import (
	"cmp"
	"context"
	"slices"

	"example.org/broker/internal/inproc"
)

// biggestKept is how many of the biggest keys are reported.
const biggestKept = 50

// Key is a key with the bytes that it takes, in memory or on disk.
type Key struct {
	Name  string
	Bytes int64
}

// Biggest returns the biggest keys of any type, in order. The result must not be changed.
func (c *Census) Biggest(ctx context.Context, asker Asker) ([]Key, Status, error) {
	result, status, err := c.ask(ctx, asker, "", func() tally { return new(biggest) })
	return result.([]Key), status, err
}

type biggest []Key

func (b *biggest) add(conn *inproc.Conn, keys []string) error {
	return askEach(conn, keys, []string{"MEMORY", "USAGE"}, func(n int, reply inproc.Reply) {
		key := Key{keys[n], reply.Int()}
		i, _ := slices.BinarySearchFunc(*b, key, func(a, b Key) int {
			return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Name, b.Name))
		})
		if i < biggestKept && !slices.ContainsFunc(*b, func(known Key) bool { return known.Name == key.Name }) {
			*b = slices.Insert(*b, i, key)
			*b = (*b)[:min(len(*b), biggestKept)]
		}
	})
}

func (b *biggest) result() any { return slices.Clone([]Key(*b)) }
