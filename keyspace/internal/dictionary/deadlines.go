package dictionary

import (
	"bytes"

	"example.org/broker/keyspace"
)

// Alarm is the millisecond after Due, for a dictionary's object: an item lives through that of its deadline.
func Alarm(o keyspace.Object) int64 {
	if due := o.(object).due(); due != 0 {
		return due + 1
	}
	return 0
}

// Due returns a time before which no item is overdue, or 0 if none has a deadline.
func (d *Dict) Due() int64 {
	if d.entry.Object == nil {
		return 0
	}
	return d.entry.Object.(object).due()
}

// SetDeadline changes the deadline of a name that is there.
func (d *Dict) SetDeadline(name []byte, deadline int64) {
	switch form := d.entry.Object.(type) {
	case nil, *timed:
		value, _, _ := d.Get(name)
		d.Put(name, value, deadline)
	case *hashed:
		entry, _ := form.table.Get(name)
		entry.Deadline = deadline
		form.table.Put(name, entry)
	case *listed:
		d.chunks.WillChange(&form.node)
		form.setDeadline(form.find(name), deadline)
	}
}

// Overdue returns copies of some names whose deadlines are before now, after a bounded search. The
// caller must delete them, and call again while Due is before now.
func (d *Dict) Overdue(now int64) (names [][]byte) {
	const maxPages, enough = 16, 64

	switch form := d.entry.Object.(type) {
	case *hashed:
		for pages := 0; pages < maxPages && len(names) < enough; pages++ {
			if due := form.table.NextDeadline(); due == 0 || due >= now {
				break
			}
			names = append(names, form.table.Overdue(now)...)
		}
	case *timed:
		return form.overdue(now)
	case *listed:
		form.earliest = 0
		for i, deadline := range form.deadlines {
			if deadline != 0 && deadline < now && len(names) < enough {
				names = append(names, bytes.Clone(form.name(i)))
			} else {
				form.noteDeadline(deadline)
			}
		}
	}
	return names
}
