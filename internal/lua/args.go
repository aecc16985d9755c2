package lua

// Args are the arguments of a native function, which its methods count from 0. Those that take the State
// convert an argument as Lua's own functions do, and raise their errors.
type Args []Value

// Get returns an argument, or nil if there are too few.
func (a Args) Get(i int) Value {
	if i < len(a) {
		return a[i]
	}
	return Nil
}

// Any returns an argument that must be there.
func (a Args) Any(s *State, i int) Value {
	if i >= len(a) {
		s.ArgError(i, "value expected")
	}
	return a[i]
}

// Typed returns an argument that must have a type.
func (a Args) Typed(s *State, i int, want Type) Value {
	if a.Get(i).Type() != want {
		a.mismatch(s, i, want)
	}
	return a[i]
}

// Table returns a table.
func (a Args) Table(s *State, i int) *Table { return a.Typed(s, i, TypeTable).Table() }

// Number returns a number, or the one that a string spells.
func (a Args) Number(s *State, i int) float64 {
	f, ok := s.ToNumber(a.Get(i))
	if !ok {
		a.mismatch(s, i, TypeNumber)
	}
	return f
}

// Int is Number without the fraction.
func (a Args) Int(s *State, i int) int { return int(Truncate(a.Number(s, i))) }

// Int32 is Int for where Lua keeps only 32 bits.
func (a Args) Int32(s *State, i int) int { return int(int32(a.Int(s, i))) }

// IntOr is Int with a default for nil.
func (a Args) IntOr(s *State, i, otherwise int) int {
	if a.Get(i).IsNil() {
		return otherwise
	}
	return a.Int(s, i)
}

// Int32Or is Int32 with a default for nil.
func (a Args) Int32Or(s *State, i, otherwise int) int { return int(int32(a.IntOr(s, i, otherwise))) }

// Str returns a string, or the text of a number.
func (a Args) Str(s *State, i int) string {
	v, ok := s.ToString(a.Get(i))
	if !ok {
		a.mismatch(s, i, TypeString)
	}
	return v.Str()
}

// StrOr is Str with a default for nil.
func (a Args) StrOr(s *State, i int, otherwise string) string {
	if a.Get(i).IsNil() {
		return otherwise
	}
	return a.Str(s, i)
}

func (a Args) mismatch(s *State, i int, want Type) {
	got := "no value"
	if i < len(a) {
		got = a[i].Type().String()
	}
	s.ArgError(i, want.String()+" expected, got "+got)
}
