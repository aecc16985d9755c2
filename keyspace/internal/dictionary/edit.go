package dictionary

import "example.org/broker/keyspace"

// Put sets a name's value and deadline, which is 0 for none, and reports whether the name is new.
func (d *Dict) Put(name, value []byte, deadline int64) (added bool) {
	if d.entry.Object == nil {
		if deadline == 0 {
			if added, fits := d.putPacked(name, value); fits {
				return added
			}
		}
		d.unpack()
	}
	if l, ok := d.entry.Object.(*listed); ok {
		if added, fits := l.put(d.chunks, name, value, deadline); fits {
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
	}
	start, end, _ := packed(d.entry.Value).find(name)
	if start < end {
		d.entry.Value = d.ownPacked().cut(start, end)
	}
	return start < end
}

func (d *Dict) putPacked(name, value []byte) (added, fits bool) {
	p := packed(d.entry.Value)
	start, end, old := p.find(name)
	added = start == end
	switch {
	case !added && len(old) == len(value):
		copy(old, value)
	case added && p.len() == maxPackedItems,
		max(len(p), headerSize)-(end-start)+recordSize(name, value) > keyspace.MaxPacked:
		return false, false
	case added:
		d.entry.Value = d.ownPacked().add(name, value)
	default:
		d.entry.Value = d.ownPacked().write(start, end, name, value)
	}
	return added, true
}

// ownPacked moves the packed value to where it can change in size.
func (d *Dict) ownPacked() packed {
	switch {
	case len(d.entry.Value) == 0:
		d.entry.Value = emptyPacked(d.room, d.entry.Kind == keyspace.Set)
	case !d.moved:
		d.entry.Value = append(d.room, d.entry.Value...)
	}
	d.moved = true
	return d.entry.Value
}

func (d *Dict) unpack() {
	p := d.ownPacked()
	l := &listed{sorted: p.sorted()}
	l.reserve(p.len()+1, len(p))
	for item := range p.all {
		l.insert(len(l.slots), item.Member, item.Value)
	}
	d.become(l)
}

func (d *Dict) become(form object) { d.entry.Value, d.entry.Object, d.moved = nil, form, true }
