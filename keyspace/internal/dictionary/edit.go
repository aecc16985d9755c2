package dictionary

import (
	"slices"

	"example.org/broker/keyspace"
)

// Put sets a name's value and deadline, which is 0 for none, and reports whether the name is new.
func (d *Dict) Put(name, value []byte, deadline int64) (added bool) {
	var fits bool
	if d.entry.Object == nil && deadline == 0 {
		d.entry.Value, added, fits = packed(d.entry.Value).put(name, value, d.ownPacked)
		if fits {
			return added
		}
		d.unpack()
	} else if d.entry.Object == nil {
		d.allowDeadlines()
	}
	if t, ok := d.entry.Object.(*timed); ok {
		if added, fits = t.put(name, value, deadline); fits {
			return added
		}
		d.unpack()
	}
	if l, ok := d.entry.Object.(*listed); ok {
		if added, fits = l.put(d.chunks, name, value, deadline); fits {
			return added
		}
		d.become(l.outgrow(d.chunks))
	}
	// The table lets what it is given escape, and the copy spares callers from allocating their values.
	return d.entry.Object.(*hashed).put(d.chunks, name, newEntry(d.room, value, deadline))
}

// Add is Put for a set.
func (d *Dict) Add(name []byte) (added bool) {
	// Putting a member again would have the next checkpoint write it for nothing.
	if d.entry.Object != nil && d.Has(name) {
		return false
	}
	return d.Put(name, nil, 0)
}

// Delete removes a name, and reports whether it was there.
func (d *Dict) Delete(name []byte) (found bool) {
	switch form := d.entry.Object.(type) {
	case *hashed:
		return form.delete(d.chunks, name)
	case *listed:
		return form.delete(d.chunks, name)
	case *timed:
		return form.delete(name)
	}
	start, end, _ := packed(d.entry.Value).find(name)
	if start < end {
		d.entry.Value = d.ownPacked(0).cut(start, end)
	}
	return start < end
}

// ownPacked moves the packed value to where it can shrink, or grow to a size.
func (d *Dict) ownPacked(size int) packed {
	switch {
	case len(d.entry.Value) == 0:
		d.entry.Value = emptyPacked(d.room, d.entry.Kind == keyspace.Set)
	case !d.moved:
		d.entry.Value = append(d.room, d.entry.Value...)
	}
	d.entry.Value, d.moved = slices.Grow(d.entry.Value, max(size-len(d.entry.Value), 0)), true
	return d.entry.Value
}

// allowDeadlines gives a packed dictionary the smallest form that can have some.
func (d *Dict) allowDeadlines() {
	if t := timedOf(packed(d.entry.Value).all); t != nil {
		d.become(t)
	} else {
		d.unpack()
	}
}

// unpack makes a list of a dictionary that is packed or timed.
func (d *Dict) unpack() {
	l := &listed{sorted: d.Sorted() || d.entry.Kind == keyspace.Set && len(d.entry.Value) == 0}
	l.reserve(d.Len()+1, len(d.entry.Value))
	for item := range d.All {
		l.insert(len(l.slots), item.Member, item.Value)
		l.setDeadline(len(l.slots)-1, item.Deadline)
	}
	d.become(l)
}

func (d *Dict) become(form object) { d.entry.Value, d.entry.Object, d.moved = nil, form, true }
