package table

import "unsafe"

// What a table takes besides its records. Slabs, slots and outside lists grow in steps, so their spare
// room is charged at its average: that way every deletion lowers the figure, and by a known amount.
const (
	pageOverhead   = int(unsafe.Sizeof(page{})) + 32 // with its places in a group and among the deadlines
	entryOverhead  = 6                               // in slots
	objectOverhead = int(unsafe.Sizeof(outsider{})) * 5 / 4
)

func withSpareRoom(live int) int { return live + live/4 }

// Memory is the bytes that the table takes, with its objects as far as SetWeight has told of them.
func (t *Table) Memory() int { return t.Overhead() + withSpareRoom(t.live) + t.weight }

// Overhead is the part of Memory that goes to finding the entries.
func (t *Table) Overhead() int {
	return int(unsafe.Sizeof(*t)) + t.pages*pageOverhead + t.count*entryOverhead
}

// Memory is an entry's part in the table's Memory, without its object's own bytes.
func (ref Ref) Memory() int {
	r := ref.record()
	size := withSpareRoom(r.size()) + entryOverhead
	if r[0]&hasLongKey != 0 {
		size += len(ref.Key())
	}
	if r[0]&hasObject != 0 {
		size += objectOverhead
	}
	return size
}

// SetWeight tells the table how many bytes an entry's object takes.
func (t *Table) SetWeight(ref Ref, bytes int) { t.reweigh(ref, objectOverhead+bytes) }

// Unweigh takes back an object's weight, and reports whether it had any. A new object has none, and Put
// may take back that of an old one.
func (t *Table) Unweigh(ref Ref) bool { return t.reweigh(ref, 0) != 0 }

func (t *Table) reweigh(ref Ref, weight int) (old int) {
	holder := ref.page.holder(ref.record())
	if old = holder.weight; old != weight {
		holder.weight = weight
		ref.page.weight += weight - old
		t.weight += weight - old
	}
	return old
}

// subtract and add surround a change to a page's entries.
func (t *Table) subtract(p *page) { t.live, t.weight = t.live-p.live, t.weight-p.weight }

func (t *Table) add(p *page) { t.live, t.weight = t.live+p.live, t.weight+p.weight }
