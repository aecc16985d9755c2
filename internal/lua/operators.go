package lua

import (
	"math"

	"example.org/broker/internal/lua/rounded"
)

// maxMetaChain is how many __index or __newindex tables one access may pass through.
const maxMetaChain = 100

var (
	metaIndex       = Key("__index")
	metaNewIndex    = Key("__newindex")
	metaCall        = Key("__call")
	metaConcat      = Key("__concat")
	metaEqual       = Key("__eq")
	metaLess        = Key("__lt")
	metaLessOrEqual = Key("__le")
	metaArithmetic  = [...]Value{
		opAdd: Key("__add"), opSubtract: Key("__sub"), opMultiply: Key("__mul"), opDivide: Key("__div"),
		opModulo: Key("__mod"), opPower: Key("__pow"), opNegate: Key("__unm"),
	}
)

// operand is a value and the register that it is in, by which an error can name it.
type operand struct {
	Value
	register int
}

func unnamed(v Value) operand { return operand{v, -1} }

// Metatable returns the metatable of any value, or nil.
func (s *State) Metatable(v Value) *Table {
	if t := v.Table(); t != nil {
		return t.meta
	}
	if v.IsString() {
		return s.StringMeta
	}
	return nil
}

// Metafield returns a field of a value's metatable, or nil. Its name must come from Key.
func (s *State) Metafield(v, name Value) Value {
	if meta := s.Metatable(v); meta != nil {
		return meta.field(name)
	}
	return Nil
}

// Index returns object[key].
func (s *State) Index(object, key Value) Value { return s.index(unnamed(object), key) }

func (s *State) index(object operand, key Value) Value {
	s.Read(key)
	for range maxMetaChain {
		t := object.Table()
		if t != nil {
			if v := t.Get(key); !v.IsNil() || t.meta == nil {
				return v
			}
		}
		handler := s.Metafield(object.Value, metaIndex)
		switch {
		case handler.Function() != nil:
			return s.Call(handler, object.Value, key)
		case !handler.IsNil():
			object = unnamed(handler)
		case t != nil:
			return Nil
		default:
			s.failOperand("index", object.Value, object.register)
		}
	}
	s.fail("loop in gettable")
	return Nil
}

func (s *State) setIndex(object operand, key, value Value) {
	for range maxMetaChain {
		handler := s.Metafield(object.Value, metaNewIndex)
		if t := object.Table(); t != nil {
			t.checkWritable(s)
			if slot := t.slot(s, key); handler.IsNil() || !slot.IsNil() {
				*slot = value
				return
			}
		}
		switch {
		case handler.IsNil():
			s.failOperand("index", object.Value, object.register)
		case handler.Function() != nil:
			s.Call(handler, object.Value, key, value)
			return
		}
		object = unnamed(handler)
	}
	s.fail("loop in settable")
}

// ToNumber is Value.ToNumber, and accounts for reading a string.
func (s *State) ToNumber(v Value) (float64, bool) {
	s.Read(v)
	return v.ToNumber()
}

func (s *State) arithmetic(op opcode, left, right operand) Value {
	x, leftOK := s.ToNumber(left.Value)
	y, rightOK := s.ToNumber(right.Value)
	if leftOK && rightOK {
		return Number(compute(op, x, y))
	}
	return s.callOperator(metaArithmetic[op], "perform arithmetic on", left, right, leftOK)
}

// callOperator calls the metamethod of either operand, or blames the first that does not suit the operator.
func (s *State) callOperator(name Value, action string, left, right operand, leftSuits bool) Value {
	handler := s.Metafield(left.Value, name)
	if handler.IsNil() {
		handler = s.Metafield(right.Value, name)
	}
	if handler.IsNil() {
		if leftSuits {
			left = right
		}
		s.failOperand(action, left.Value, left.register)
	}
	return s.Call(handler, left.Value, right.Value)
}

func compute(op opcode, x, y float64) float64 {
	switch op {
	case opAdd:
		return x + y
	case opSubtract:
		return x - y
	case opMultiply:
		return x * y
	case opDivide:
		return x / y
	case opModulo:
		return modulo(x, y)
	case opPower:
		return rounded.Pow(x, y)
	}
	return -x
}

// The conversion keeps the compiler from fusing the product with the difference, which rounds differently.
func modulo(x, y float64) float64 { return x - float64(math.Floor(x/y)*y) }

// concat joins the registers from first to last, from the right, and each run of strings and numbers at once.
func (s *State) concat(base, first, last int) Value {
	for last > first {
		r := s.registers(base)
		start := last + 1
		for start > first && isText(r[start-1]) {
			start--
		}
		if start < last {
			r[start] = s.join(r[start : last+1])
			last = start
			continue
		}
		left, right := operand{r[last-1], last - 1}, operand{r[last], last}
		last--
		s.store(base+last, s.callOperator(metaConcat, "concatenate", left, right, isText(left.Value)))
	}
	return s.stack[base+first]
}

func isText(v Value) bool { return v.IsString() || v.IsNumber() }

func (s *State) join(parts []Value) Value {
	size := 0
	for i, part := range parts {
		if part.IsNumber() {
			parts[i], _ = s.ToString(part)
		}
		size += len(parts[i].Str())
	}
	joined := s.newBytes(size)[:0]
	for _, part := range parts {
		joined = append(joined, part.Str()...)
	}
	return stringOf(joined)
}

func (s *State) equal(x, y Value) bool {
	s.Read(x)
	if same := x.Equals(y); same || x.Table() == nil || y.Table() == nil {
		return same
	}
	result, _ := s.callComparison(metaEqual, x, y)
	return result
}

// Less returns x < y.
func (s *State) Less(x, y Value) bool {
	switch {
	case x.IsNumber() && y.IsNumber():
		return x.Float() < y.Float()
	case x.IsString() && y.IsString():
		s.Work(len(x.Str()))
		return x.Str() < y.Str()
	}
	result, ok := s.callComparison(metaLess, x, y)
	if !ok {
		s.failComparison(x, y)
	}
	return result
}

// lessOrEqual returns x <= y for values that are not both numbers.
func (s *State) lessOrEqual(x, y Value) bool {
	if x.IsString() && y.IsString() {
		return !s.Less(y, x)
	}
	if result, ok := s.callComparison(metaLessOrEqual, x, y); ok {
		return result
	}
	greater, ok := s.callComparison(metaLess, y, x)
	if !ok {
		s.failComparison(x, y)
	}
	return !greater
}

// callComparison calls a metamethod, if both values have the same.
func (s *State) callComparison(name, x, y Value) (result, ok bool) {
	handler := s.Metafield(x, name)
	if handler.IsNil() || !handler.Equals(s.Metafield(y, name)) {
		return false, false
	}
	return s.Call(handler, x, y).Truthy(), true
}

func (s *State) failComparison(x, y Value) {
	left, right := x.Type().String(), y.Type().String()
	if left[2] == right[2] { // how Lua tells, by which a thread passes for a string
		s.fail("attempt to compare two %s values", left)
	}
	s.fail("attempt to compare %s with %s", left, right)
}
