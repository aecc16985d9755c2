// Package schedule holds items until they are due: delayed jobs, and delayed stream entries. All of an
// item is in chains, so it can stay on disk meanwhile.
//
// One chain in order of time would have each new item land in another cold segment, which is then read
// and written whole. So items go into a small chain, and a schedule is several such runs, each in order.
// The next item is the first of some run. Runs of like size are merged, a few items with each Add, which
// keeps their number logarithmic and reads and writes them only from end to end.
//
// Which run holds an item may differ between a live server and a replay. No result depends on it.
//
// A schedule is part of whatever node encodes it, so that node's WillChange must precede any change.
package schedule

import (
	"iter"
	"slices"

	"example.org/broker/storage"
	"example.org/broker/storage/chain"
)

// Schedule is items in order of their due times and, among equals, of their arrival. A nil Schedule is
// an empty one that cannot be added to.
type Schedule struct {
	chunks *storage.Chunks
	runs   []*run // none is empty
	open   *run   // the one that takes new items, if any
	merges []*merge
	ids    index

	count, bytes int
	arrivals     uint64
}

// New returns an empty schedule.
func New(chunks *storage.Chunks) *Schedule { return &Schedule{chunks: chunks, ids: newIndex(chunks)} }

// Len is the number of items.
func (s *Schedule) Len() int {
	if s == nil {
		return 0
	}
	return s.count
}

// Memory estimates the bytes that the schedule takes, and the part of them that can stay on disk.
func (s *Schedule) Memory() (all, cold int) {
	const fixed, perRun, perElement = 320, 256, 6
	if s == nil {
		return 0, 0
	}
	cold = s.bytes + s.ids.Bytes() + (s.count+s.ids.Len())*perElement
	return fixed + len(s.runs)*perRun + cold, cold
}

// Next is the time at which the first item is due, or 0 if there is none. It reads nothing from disk.
func (s *Schedule) Next() int64 {
	if s.Len() == 0 {
		return 0
	}
	return earliest(s.runs).first.Due
}

// Add puts in an item, whose body is the given parts joined. due must be positive. id is nil, or IDSize
// bytes that no other item has.
func (s *Schedule) Add(due int64, id []byte, body ...[]byte) {
	s.chunks.Alter()
	s.arrivals++
	place := Place{due, s.arrivals}
	element := buildItem(s.chunks, place, id, body)
	if s.open == nil || !s.open.takes(place) {
		s.open = nil
		s.planMerges()
		s.open = s.addRun()
	}
	s.open.add(place, element)
	s.count++
	s.bytes += len(element)
	if id != nil {
		s.ids.add(id, place)
	}
	s.advanceMerges(len(element))
}

// NeedDue loads what Pop uses for the items that are due, up to the first for whose body more is false.
func (s *Schedule) NeedDue(now int64, more func(body []byte) bool) {
	if s.Len() == 0 {
		return
	}
	var cursors []*chain.Cursor
	for _, r := range s.runs {
		if r.first.Due <= now {
			cursors = append(cursors, new(r.Seek(0)))
		}
	}
	wanted := true // the loop goes one further, since Pop looks at the item that follows in a run
	for element := range chain.Merge(placeSize, cursors) {
		item := parseItem(element)
		if !wanted || item.Due > now {
			return
		}
		wanted = more(item.Body)
	}
}

// Pop takes out the first item. There must be one.
func (s *Schedule) Pop() Item {
	r := earliest(s.runs)
	element := r.At(0)
	s.remove(r, 0, element)
	if s.count > 0 {
		s.ids.sweep(s.count, earliest(s.runs).first)
	}
	return parseItem(element)
}

// Cancel takes out the item with an ID, and reports false if there is none.
func (s *Schedule) Cancel(id []byte) bool {
	if s.Len() == 0 {
		return false
	}
	entry, place, found := s.ids.find(id)
	if !found {
		return false
	}
	for _, r := range s.runs {
		if position, element := r.find(place); element != nil {
			s.ids.Delete(entry, 1)
			s.remove(r, position, element)
			return true
		}
	}
	return false
}

func (s *Schedule) remove(r *run, position int, element []byte) {
	s.chunks.Alter()
	s.delete(r, position)
	s.bytes -= len(element)
	if s.count--; s.count == 0 {
		s.ids.Delete(0, s.ids.Len())
	}
}

// From yields the items in order, from a place on. The schedule must not change meanwhile.
func (s *Schedule) From(start Place) iter.Seq[Item] {
	return func(yield func(Item) bool) {
		if s == nil {
			return
		}
		var cursors []*chain.Cursor
		for _, r := range s.runs {
			position, _ := r.Search(start.append(nil))
			cursors = append(cursors, new(r.Seek(position)))
		}
		for element := range chain.Merge(placeSize, cursors) {
			if !yield(parseItem(element)) {
				return
			}
		}
	}
}

// Clone returns a schedule with the same items, which shares nothing with this one.
func (s *Schedule) Clone() *Schedule {
	if s == nil {
		return nil
	}
	clone := &Schedule{chunks: s.chunks, ids: index{Chain: s.ids.Clone()}, count: s.count, bytes: s.bytes, arrivals: s.arrivals}
	for _, r := range s.runs {
		clone.runs = append(clone.runs, &run{Chain: r.Clone(), bounds: r.bounds})
	}
	return clone
}

// Encode writes the schedule into its owner's stored form:
//
//	schedule: n, then unless it is 0: n × run, whether the last is open, arrivals, the chain of IDs
//	run:      first place, last place, oldest arrival, newest arrival, the chain of items
//
// Merges are not stored. One that was under way leaves runs like any others.
func (s *Schedule) Encode(e *storage.Encoder) {
	if s.Len() == 0 {
		e.Count(0)
		return
	}
	e.Count(len(s.runs))
	for _, r := range s.runs {
		if r != s.open {
			r.encode(e)
		}
	}
	if s.open != nil {
		s.open.encode(e)
	}
	e.Bool(s.open != nil)
	e.Uint(s.arrivals)
	s.ids.Encode(e)
}

// Decode reads what Encode wrote. It returns nil for an empty schedule.
func Decode(d *storage.Decoder) *Schedule {
	runs := d.Count()
	if runs == 0 {
		return nil
	}
	s := &Schedule{chunks: d.Chunks()}
	for range runs {
		r := decodeRun(d)
		s.runs = append(s.runs, r)
		s.count += r.Len()
		s.bytes += r.Bytes()
	}
	if open := d.Bool(); open {
		s.open = s.runs[runs-1]
	}
	s.arrivals = d.Uint()
	s.ids.Chain = chain.Decode(d, IDSize)
	return s
}

// Drop gives up the schedule's chunks. It must not be used again.
func (s *Schedule) Drop(chunks *storage.Chunks) {
	if s == nil {
		return
	}
	for _, r := range s.runs {
		r.Drop(chunks)
	}
	s.ids.Drop(chunks)
}

func without[T comparable](all []T, one T) []T {
	return slices.DeleteFunc(all, func(each T) bool { return each == one })
}
