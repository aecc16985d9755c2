// Package topk finds the heaviest of any number of names, in bounded memory.
package topk

import (
	"cmp"
	"slices"
)

// capacity is how many names are counted at a time. Making room takes about 0.2 ms.
const capacity = 2048

// Item is a name with its weight.
type Item struct {
	Name   string
	Weight int64
}

// Ranking is a weighted Misra-Gries summary. It has every name with over 2/capacity of all weight, however
// late that came. A weight is never too high, and too low by that share at most. The zero value is empty.
type Ranking struct {
	counters []counter
	places   map[string]int
}

type counter struct {
	Item
	credit int64 // its weight, less what making room has taken from all alike
}

// Add adds to a name's weight.
func (r *Ranking) Add(name []byte, weight int64) {
	i, known := r.places[string(name)]
	if !known {
		if r.places == nil {
			r.places = map[string]int{}
		} else if len(r.counters) == capacity {
			r.makeRoom()
		}
		i = len(r.counters)
		r.counters = append(r.counters, counter{Item: Item{Name: string(name)}})
		r.places[r.counters[i].Name] = i
	}
	r.counters[i].Weight += weight
	r.counters[i].credit += weight
}

// makeRoom takes the median credit from all, and drops those that have none left.
func (r *Ranking) makeRoom() {
	var credits [capacity]int64
	for i := range r.counters {
		credits[i] = r.counters[i].credit
	}
	slices.Sort(credits[:])
	median := credits[capacity/2]
	r.counters = slices.DeleteFunc(r.counters, func(c counter) bool { return c.credit <= median })
	clear(r.places)
	for i := range r.counters {
		r.counters[i].credit -= median
		r.places[r.counters[i].Name] = i
	}
}

// Top returns up to k names, the heaviest first.
func (r *Ranking) Top(k int) []Item {
	items := make([]Item, len(r.counters))
	for i := range r.counters {
		items[i] = r.counters[i].Item
	}
	slices.SortFunc(items, func(a, b Item) int { return cmp.Or(cmp.Compare(b.Weight, a.Weight), cmp.Compare(a.Name, b.Name)) })
	return items[:min(k, len(items))]
}
