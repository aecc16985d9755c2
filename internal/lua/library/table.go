package library

import "example.org/broker/internal/lua"

var tableFunctions = Functions{
	"concat": concat, "insert": insert, "remove": remove, "sort": sortTable, "maxn": maxN,
	"foreach": forEach, "foreachi": forEachItem,
	"getn": func(s *lua.State, args lua.Args) []lua.Value { return s.Return(lua.Int(args.Table(s, 0).Len())) },
	"setn": func(s *lua.State, args lua.Args) []lua.Value {
		args.Table(s, 0)
		s.Errorf("'setn' is obsolete")
		return nil
	},
}

func concat(s *lua.State, args lua.Args) []lua.Value {
	separator, t := args.StrOr(s, 1, ""), args.Table(s, 0)
	first, last := args.Int32Or(s, 2, 1), args.Int32Or(s, 3, t.Len())
	b := s.NewBuffer()
	for i := first; i <= last; i++ {
		if item := t.At(i); !b.AddValue(item) {
			s.Errorf("invalid value (%s) at index %d in table for 'concat'", item.Type(), i)
		}
		if i < last {
			b.Add(separator)
		}
	}
	s.Work(last - first)
	return s.Return(b.Value())
}

func insert(s *lua.State, args lua.Args) []lua.Value {
	t := args.Table(s, 0)
	at := t.Len() + 1
	switch len(args) {
	case 2:
	case 3:
		for wanted := args.Int32(s, 1); at != wanted; at-- {
			if at < wanted {
				at = wanted
				break
			}
			s.Step()
			t.SetAt(s, at, t.At(at-1))
		}
	default:
		s.Errorf("wrong number of arguments to 'insert'")
	}
	t.SetAt(s, at, args[len(args)-1])
	return nil
}

func remove(s *lua.State, args lua.Args) []lua.Value {
	t := args.Table(s, 0)
	last := t.Len()
	at := args.Int32Or(s, 1, last)
	if at < 1 || at > last {
		return nil
	}
	removed := t.At(at)
	for ; at < last; at++ {
		s.Step()
		t.SetAt(s, at, t.At(at+1))
	}
	t.SetAt(s, last, lua.Nil)
	return s.Return(removed)
}

func maxN(s *lua.State, args lua.Args) []lua.Value {
	t, largest := args.Table(s, 0), 0.0
	s.Work(t.Slots())
	for key := range t.All {
		if s.Step(); key.IsNumber() {
			largest = max(largest, key.Float())
		}
	}
	return s.Return(lua.Number(largest))
}

func forEach(s *lua.State, args lua.Args) []lua.Value {
	t, f := args.Table(s, 0), args.Typed(s, 1, lua.TypeFunction)
	for key, value := t.Next(s, lua.Nil); !key.IsNil(); key, value = t.Next(s, key) {
		if result := s.Call(f, key, value); !result.IsNil() {
			return s.Return(result)
		}
	}
	return nil
}

func forEachItem(s *lua.State, args lua.Args) []lua.Value {
	t, f := args.Table(s, 0), args.Typed(s, 1, lua.TypeFunction)
	for i := range t.Len() {
		if result := s.Call(f, lua.Int(i+1), t.At(i+1)); !result.IsNil() {
			return s.Return(result)
		}
	}
	return nil
}

func sortTable(s *lua.State, args lua.Args) []lua.Value {
	q := sorter{state: s, table: args.Table(s, 0), order: args.Get(1)}
	if !q.order.IsNil() {
		args.Typed(s, 1, lua.TypeFunction)
	}
	q.sort(1, q.table.Len())
	return nil
}

// sorter is a quicksort around the median of three. It is not stable, and Go's would leave ties in
// another order than Lua's does.
type sorter struct {
	state *lua.State
	table *lua.Table
	order lua.Value
}

func (q *sorter) less(a, b lua.Value) bool {
	if q.order.IsNil() {
		q.state.Step()
		return q.state.Less(a, b)
	}
	return q.state.Call(q.order, a, b).Truthy()
}

func (q *sorter) swap(i, j int) {
	a, b := q.table.At(i), q.table.At(j)
	q.table.SetAt(q.state, i, b)
	q.table.SetAt(q.state, j, a)
}

// arrange puts two items in order, and reports whether they were not.
func (q *sorter) arrange(i, j int) bool {
	wrong := q.less(q.table.At(j), q.table.At(i))
	if wrong {
		q.swap(i, j)
	}
	return wrong
}

func (q *sorter) sort(low, high int) {
	for low < high {
		middle := (low + high) / 2
		if q.arrange(low, high); high-low > 1 && !q.arrange(low, middle) {
			q.arrange(middle, high)
		}
		if high-low <= 2 {
			return
		}
		// Recursing into the smaller part only keeps the stack shallow.
		if at := q.partition(low, middle, high); at-low < high-at {
			q.sort(low, at-1)
			low = at + 1
		} else {
			q.sort(at+1, high)
			high = at - 1
		}
	}
}

// partition returns where the middle item belongs, after putting it there.
func (q *sorter) partition(low, middle, high int) int {
	pivot := q.table.At(middle)
	q.swap(middle, high-1)
	for i, j := low+1, high-2; ; i, j = i+1, j-1 {
		for ; q.less(q.table.At(i), pivot); i++ {
			q.checkWithin(i <= high)
		}
		for ; q.less(pivot, q.table.At(j)); j-- {
			q.checkWithin(j >= low)
		}
		if j < i {
			q.swap(high-1, i)
			return i
		}
		q.swap(i, j)
	}
}

func (q *sorter) checkWithin(within bool) {
	if !within {
		q.state.Errorf("invalid order function for sorting")
	}
}
