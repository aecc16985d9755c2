package geo

import (
	"cmp"
	"math"
	"slices"

	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/sortedsets"
)

// match is a place inside a query's shape.
type match struct {
	sortedsets.Element
	distance float64
	arrival  int // settles ties
}

// inside yields the places in the shape, looking only at the cells that cover it.
func (q *query) inside(yield func(match) bool) {
	arrival := 0
	for _, cell := range q.appendCells(make([]cell, 0, len(neighbourhood))) {
		for e := range q.set.Scored(cell.scores()) {
			if d, inside := q.locate(pointOf(e.Score)); inside {
				if arrival++; !yield(match{e, d, arrival}) {
					return
				}
			}
		}
	}
}

// find returns the result in the given buffer. With a count, it keeps no more than twice as many.
func (q *query) find(matches []match) []match {
	order := q.order
	if order == 0 && q.count > 0 && !q.any {
		order = 1
	}
	count := int(min(cmp.Or(q.count, math.MaxInt), math.MaxInt/2))
	compare := func(a, b match) int {
		return cmp.Or(order*cmp.Compare(a.distance, b.distance), a.arrival-b.arrival)
	}
	keepBest := func() {
		slices.SortFunc(matches, compare)
		matches = matches[:min(len(matches), count)]
	}

	pruned := false // matches then starts with the best count so far, in order
	for m := range q.inside {
		if pruned && compare(m, matches[count-1]) > 0 {
			continue
		}
		if matches = append(matches, m); q.any && len(matches) == count {
			break
		}
		if len(matches) == 2*count {
			keepBest()
			pruned = true
		}
	}
	if order != 0 {
		keepBest()
	}
	return matches
}

// extras is the number of things that are to be told about each member.
func (q *query) extras() (count int) {
	for _, wanted := range [...]bool{q.withDistance, q.withHash, q.withPoint} {
		if wanted {
			count++
		}
	}
	return count
}

func (q *query) answer(w *resp.Writer) {
	matches, extras := q.find(make([]match, 0, 32)), q.extras()
	w.Array(len(matches))
	for _, m := range matches {
		if extras > 0 {
			w.Array(1 + extras)
		}
		w.Bulk(m.Member)
		if q.withDistance {
			writeDistance(w, m.distance/q.unit)
		}
		if q.withHash {
			w.Int64(int64(m.Score))
		}
		if q.withPoint {
			writePoint(w, pointOf(m.Score))
		}
	}
}

func (q *query) store(c *keyspace.Call, event string) {
	matches := q.find(nil)
	elements := make([]sortedsets.Element, len(matches))
	for i, m := range matches {
		if elements[i] = m.Element; q.storeDistance {
			elements[i].Score = m.distance / q.unit
		}
	}
	sortedsets.Store(c, q.destination, elements, event)
}
