package schedule

import (
	"math"

	"example.org/broker/storage"
	"example.org/broker/storage/chain"
)

// openBytes is the size up to which a run takes items in any order, and so the most that scattered
// insertions make a checkpoint write again.
const openBytes = 1 << 20

// run is a chain of items in order.
type run struct {
	chain.Chain
	bounds
	merge *merge // that it gives to or takes from, if any
}

// bounds is what is known of a run without reading it.
type bounds struct {
	first          Place  // of the first item
	last           Place  // no item is later
	oldest, newest uint64 // no item arrived before or after
}

func earliest(runs []*run) *run {
	best := runs[0]
	for _, r := range runs[1:] {
		if r.first.compare(best.first) < 0 {
			best = r
		}
	}
	return best
}

func (s *Schedule) addRun() *run {
	r := &run{Chain: chain.New(s.chunks, placeSize), bounds: bounds{oldest: math.MaxUint64}}
	s.runs = append(s.runs, r)
	return r
}

// takes reports whether the open run should. Items that come in order, as those with one fixed delay
// do, all stay in one run and are never merged.
func (r *run) takes(place Place) bool { return r.Bytes() < openBytes || place.compare(r.last) > 0 }

func (r *run) add(place Place, element []byte) {
	if place.compare(r.last) > 0 {
		r.Append(element)
		r.last = place
	} else {
		position, _ := r.Search(element[:placeSize])
		r.Insert(position, element)
	}
	if r.Len() == 1 || place.compare(r.first) < 0 {
		r.first = place
	}
	r.oldest, r.newest = min(r.oldest, place.Arrival), max(r.newest, place.Arrival)
}

// find returns the item at a place, or nil.
func (r *run) find(place Place) (position int, element []byte) {
	if place.Arrival < r.oldest || place.Arrival > r.newest || place.compare(r.first) < 0 || place.compare(r.last) > 0 {
		return 0, nil
	}
	return r.Search(place.append(make([]byte, 0, placeSize)))
}

// delete takes an item out of a run, and the run out of the schedule if that empties it.
func (s *Schedule) delete(r *run, position int) {
	if r.Len() > 1 {
		if r.Delete(position, 1); position == 0 {
			r.first = parsePlace(r.At(0))
		}
		return
	}
	r.Drop(s.chunks)
	s.runs = without(s.runs, r)
	if s.open == r {
		s.open = nil
	}
	if r.merge != nil {
		s.leaveMerge(r)
	}
}

func (r *run) encode(e *storage.Encoder) {
	for _, place := range [...]Place{r.first, r.last} {
		e.Int(place.Due)
		e.Uint(place.Arrival)
	}
	e.Uint(r.oldest)
	e.Uint(r.newest)
	r.Encode(e)
}

func decodeRun(d *storage.Decoder) *run {
	b := bounds{Place{d.Int(), d.Uint()}, Place{d.Int(), d.Uint()}, d.Uint(), d.Uint()}
	return &run{Chain: chain.Decode(d, placeSize), bounds: b}
}
