package rdb

import (
	"example.org/broker/keyspace"
	"example.org/broker/queue"
)

// stepSize is how much a list or a stream from a file grows before the sink gets a turn to store it.
const stepSize = 256 << 10

// fileOptions is what differs for the values of a file, which unlike a payload can be larger than memory.
type fileOptions struct {
	// grown gets a value that is not whole yet.
	grown   func(keyspace.Entry)
	unsaved int // bytes since then

	// About the last value: it is empty, which Redis passes over too; or it is of this module type.
	omitted bool
	module  string
}

// stepDue counts bytes that a value has grown by, and reports whether they complete a step.
func (d *Decoder) stepDue(size int) bool {
	f := d.file
	if f == nil {
		return false
	}
	if f.unsaved += size + elementCost; f.unsaved < stepSize {
		return false
	}
	f.unsaved = 0
	return true
}

// list is build for a list, which it takes step by step.
func (d *Decoder) list(next items) keyspace.Entry {
	if d.file == nil {
		return d.build(keyspace.List, next)
	}
	var due bool
	entry := d.build(keyspace.List, func(item *keyspace.Item) bool {
		if due || !next(item) {
			return false
		}
		due = d.stepDue(len(item.Member))
		return true
	})
	if !due {
		return entry
	}
	for item := new(keyspace.Item); next(item) && d.ok(); due = d.stepDue(len(item.Member)) {
		if due {
			d.file.grown(entry)
		}
		queue.Append(entry.Object, item.Member)
	}
	return entry
}
