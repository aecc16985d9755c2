package sorting

import (
	"bytes"
	"cmp"
	"slices"

	"example.org/broker/internal/command"
	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
)

const errNotNumbers command.Error = "ERR One or more scores can't be converted into double"

// elements are copies of a collection's members, packed so that sorting moves little and no pointers.
type elements struct {
	texts []byte
	all   []element
}

// element is a member at texts[start:middle]. Under ALPHA BY, its weight follows at texts[middle:end],
// and its score is -1 if it has none.
type element struct {
	score              float64
	start, middle, end int
}

func (es *elements) add(member []byte) {
	start := len(es.texts)
	es.texts = append(es.texts, member...)
	es.all = append(es.all, element{start: start, middle: len(es.texts), end: len(es.texts)})
}

func (es *elements) member(e element) []byte { return es.texts[e.start:e.middle] }

// choose returns the elements of a collection that the options ask for, in their order.
func choose(c *keyspace.Call, source keyspace.Entry, o *options) (*elements, error) {
	t := c.TypeOf(source.Kind)
	length := t.Len(source)
	start, end := o.window(length)
	if err := c.CheckCopy(source); err != nil && (!o.unsorted || end-start == length) {
		return nil, err
	}
	if o.unsorted && source.Kind == keyspace.Set {
		// A set's own order would not be the same in a replay. Redis sorts it for scripts too.
		sorts := o.stores || c.InScript
		if o.descending = o.descending && sorts; sorts {
			o.unsorted, o.by, o.alpha = false, nil, true
		}
	}
	if o.unsorted && o.descending {
		es := collect(t, source, length-end, length-start)
		slices.Reverse(es.all)
		return es, nil
	}
	if o.unsorted {
		return collect(t, source, start, end), nil
	}

	es := collect(t, source, 0, length)
	if err := es.weigh(c, o); err != nil {
		return nil, err
	}
	compare := es.comparison(o, source.Kind != keyspace.Set)
	es.all = sortFirst(es.all, end, compare)[start:]
	return es, nil
}

// collect copies the members at some positions.
func collect(t *keyspace.Type, source keyspace.Entry, start, end int) *elements {
	es, position := &elements{all: make([]element, 0, end-start)}, 0
	for item := range t.Items(source) {
		if len(es.all) == end-start {
			break
		}
		if position >= start {
			es.add(item.Member)
		}
		position++
	}
	return es
}

// weigh finds what each element is to be sorted by.
func (es *elements) weigh(c *keyspace.Call, o *options) (err error) {
	if o.alpha && o.by == nil {
		return nil
	}
	by, weighed := cmp.Or(o.by, &pattern{itself: true}), elements{all: es.all[:0]}
	for i, e := range es.all {
		weight, found := by.lookUp(c, es.member(e))
		if o.alpha {
			weighed.addWeighed(es.member(e), weight, found)
			continue
		}
		if found {
			if es.all[i].score, found = resp.ParseFloat(weight); !found {
				err = errNotNumbers // Redis too goes on, which shows in keymiss events
			}
		}
	}
	if o.alpha {
		*es = weighed
	}
	return err
}

func (es *elements) addWeighed(member, weight []byte, found bool) {
	es.add(member)
	e := &es.all[len(es.all)-1]
	if found {
		es.texts = append(es.texts, weight...)
		e.end = len(es.texts)
	} else {
		e.score = -1
	}
}

// comparison never finds different members equal, so that a replay stores the same list. Under ALPHA
// BY, those with equal weights keep the order of their collection if it has one.
func (es *elements) comparison(o *options, ordered bool) func(a, b element) int {
	sign := 1
	if o.descending {
		sign = -1
	}
	byText := o.alpha && o.by != nil
	return func(a, b element) int {
		if a.score != b.score {
			return sign * cmp.Compare(a.score, b.score)
		}
		if byText {
			order := bytes.Compare(es.texts[a.middle:a.end], es.texts[b.middle:b.end])
			if order != 0 || ordered {
				return cmp.Or(sign*order, a.start-b.start, a.middle-b.middle)
			}
		}
		return sign * bytes.Compare(es.member(a), es.member(b))
	}
}

// sortFirst returns the count least elements in order. It keeps at most twice as many candidates, so a
// short page of a long collection takes little more than one comparison for each element.
func sortFirst(all []element, count int, compare func(a, b element) int) []element {
	if count == 0 {
		return nil
	}
	room := min(2*count, len(all))
	best := all[:room]
	slices.SortFunc(best, compare)
	best = best[:count]
	for _, e := range all[room:] {
		if compare(e, best[count-1]) >= 0 {
			continue
		}
		if best = append(best, e); len(best) == room {
			slices.SortFunc(best, compare)
			best = best[:count]
		}
	}
	if len(best) > count {
		slices.SortFunc(best, compare)
	}
	return best[:count]
}
