package sortedsets

import (
	"slices"

	"example.org/broker/internal/config"
	"example.org/broker/keyspace"
	"example.org/broker/storage"
)

// editor changes a set, and turns it from packed into a tree when it has to.
type editor struct {
	Set
	chunks *storage.Chunks
	// About what the key held: a tree is changed in place.
	wasTree  bool
	deadline int64
}

// edit returns an editor for the set at a key. A packed set is copied to the call's scratch space.
func edit(c *keyspace.Call, key []byte) (ed editor, err error) {
	ref := c.DB.EditRef(key)
	ed.Set, err = setAt(ref)
	ed.packed = append(c.Scratch(), ed.packed...)
	ed.chunks, ed.wasTree, ed.deadline = c.Chunks(), ed.tree != nil, ref.Deadline()
	return ed, err
}

// save must follow a change. It reports the event, and deletes the key if the set is empty.
func (ed *editor) save(c *keyspace.Call, key []byte, event string) {
	empty := ed.empty()
	if !ed.wasTree && !empty {
		entry := ed.entry()
		entry.Deadline = ed.deadline
		c.DB.Put(key, entry)
	}
	c.Changed(key, config.EventSortedSet, event)
	if empty {
		c.Remove(key)
	}
}

func (ed *editor) empty() bool { return len(ed.packed) == 0 && (ed.tree == nil || ed.tree.Len() == 0) }

func (ed *editor) entry() keyspace.Entry {
	if ed.tree != nil {
		return keyspace.Entry{Kind: keyspace.SortedSet, Object: ed.tree}
	}
	return keyspace.Entry{Kind: keyspace.SortedSet, Value: ed.packed}
}

// storable turns -0 into 0. The two are one place in the order, so they must be one key in a tree.
func storable(score float64) float64 {
	if score == 0 {
		return 0
	}
	return score
}

// insert adds a member that the set does not have.
func (ed *editor) insert(e Element) {
	e.Score = storable(e.Score)
	if _, at := ed.packed.place(e); !ed.pack(at, e) {
		ed.tree.insert(e)
	}
}

// append is insert for an element that is known to come last. It leaves a tree's index to the caller,
// since making that at the end is much cheaper than growing it.
func (ed *editor) append(e Element) {
	e.Score = storable(e.Score)
	if !ed.pack(len(ed.packed), e) {
		var buffer elementBuffer
		ed.tree.Append(buffer.encode(e))
	}
}

// fill sorts elements, and puts them into a set that is empty.
func (ed *editor) fill(elements []Element) {
	slices.SortFunc(elements, compare)
	for _, e := range elements {
		ed.append(e)
	}
	if ed.tree != nil {
		ed.tree.indexIfLarge()
	}
}

// pack puts an element at an offset of a packed set. If it cannot, the set is a tree afterwards.
func (ed *editor) pack(at int, e Element) (done bool) {
	if ed.tree == nil {
		if ed.packed, done = ed.packed.insertAt(at, e); !done {
			ed.unpack()
		}
	}
	return done
}

func (ed *editor) unpack() {
	t := newTree(ed.chunks)
	for e := range ed.Ascending(ed.all()) {
		t.insert(e)
	}
	ed.Set = Set{tree: t}
}

// rescore gives a member another score.
func (ed *editor) rescore(old Element, score float64) {
	if ed.tree != nil {
		ed.tree.rescore(old, storable(score))
		return
	}
	ed.remove(old.Member)
	ed.insert(Element{old.Member, score})
}

// remove deletes a member, and reports whether it was there.
func (ed *editor) remove(member []byte) (found bool) {
	if ed.tree != nil {
		return ed.tree.remove(member)
	}
	ed.packed, found = ed.packed.remove(member)
	return found
}

func (ed *editor) removeSpan(span Span) {
	if ed.tree != nil {
		ed.tree.removeSpan(span)
	} else {
		ed.packed = ed.packed.removeSpan(span)
	}
}

// Store sorts elements with distinct members, makes them the value of a key whatever it held, and
// answers with their number. If there are none, it deletes the key.
func Store(c *keyspace.Call, key []byte, elements []Element, event string) {
	c.Reply.Int(len(elements))
	if len(elements) == 0 {
		if _, found := c.DB.Peek(key); found {
			c.Remove(key)
		}
		return
	}
	ed := editor{Set: Set{packed: c.Scratch()}, chunks: c.Chunks()}
	ed.fill(elements)
	c.DB.Overwrite(key, ed.entry())
	c.Changed(key, config.EventSortedSet, event)
}
