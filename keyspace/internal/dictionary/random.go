package dictionary

import (
	"math"
	"math/rand/v2"
	"slices"

	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
	"example.org/broker/storage/table"
)

// maxRepeats is the most items that one command may draw with repetition. Nothing else bounds the time
// that it takes, or its reply.
const maxRepeats = 1 << 24

// errDrawRange refuses a Draw that is too large.
const errDrawRange command.Error = "ERR value is out of range"

// Draw is a number of random items: distinct ones if it is positive, and independent ones if negative.
type Draw int64

// ParseDraw reads the count of SRANDMEMBER.
func ParseDraw(arg []byte) (Draw, error) {
	n, err := command.IntBetween(arg, -math.MaxInt64, math.MaxInt64)
	return Draw(n), err
}

// ParseDrawWith reads "count [word]" for HRANDFIELD or ZRANDMEMBER, whose word asks for pairs.
func ParseDrawWith(args [][]byte, word string) (n Draw, pairs bool, err error) {
	switch n, err = ParseDraw(args[0]); {
	case err != nil || len(args) == 1:
		return n, false, err
	case len(args) > 2 || !command.Is(args[1], word):
		err = command.ErrSyntax
	case max(n, -n) > math.MaxInt64/2:
		err = errDrawRange
	}
	return n, true, err
}

// Size returns the number of items that the draw takes from a collection of some length.
func (n Draw) Size(length int) (int, error) {
	switch {
	case n >= 0 || length == 0:
		return int(min(max(n, 0), Draw(length))), nil
	case -n > maxRepeats:
		return 0, errDrawRange
	}
	return int(-n), nil
}

// Draw yields as many items as the draw's Size.
func (d *Dict) Draw(n Draw, yield func(keyspace.Item) bool) {
	switch size, _ := n.Size(d.Len()); {
	case n < 0 || size == 1:
		d.drawRepeating(size, yield)
	case size*8 < d.Len() && d.Len() > MaxOrdered:
		d.drawFew(size, yield)
	default:
		d.drawMany(size, yield)
	}
}

// Random returns any item of a dictionary that is not empty.
func (d *Dict) Random() keyspace.Item {
	switch form := d.entry.Object.(type) {
	case *hashed:
		return itemOf(form.table.Random())
	case *listed:
		return form.item(rand.IntN(d.Len()))
	case *timed:
		item := form.items.at(rand.IntN(d.Len()))
		item.Value, item.Deadline = cutDeadline(item.Value)
		return item
	}
	return packed(d.entry.Value).at(rand.IntN(d.Len()))
}

func (d *Dict) drawRepeating(count int, yield func(keyspace.Item) bool) {
	// A packed value has to be walked for each item, which pays only for a few.
	if d.entry.Object == nil && count > 16 {
		items := slices.Collect(packed(d.entry.Value).all)
		for ; count > 0 && yield(items[rand.IntN(len(items))]); count-- {
		}
		return
	}
	for ; count > 0 && yield(d.Random()); count-- {
	}
}

// drawFew draws from a table, and again whenever it meets an item twice.
func (d *Dict) drawFew(count int, yield func(keyspace.Item) bool) {
	from := d.entry.Object.(*hashed).table
	var refs [16]table.Ref
	for seen := make(map[table.Ref]bool, count); len(seen) < count; {
		chosen := refs[:min(len(refs), count-len(seen))]
		from.Choose(chosen)
		for _, ref := range chosen {
			if entry, _ := ref.Entry(); !seen[ref] && !yield(itemOf(ref.Key(), entry)) {
				return
			}
			seen[ref] = true
		}
	}
}

// drawMany walks the items, and takes each with the chance that leaves every subset equally likely.
func (d *Dict) drawMany(count int, yield func(keyspace.Item) bool) {
	left := d.Len()
	for item := range d.All {
		if rand.IntN(left) < count {
			if count--; !yield(item) {
				return
			}
		}
		if left--; count == 0 {
			return
		}
	}
}
