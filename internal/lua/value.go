package lua

import (
	"fmt"
	"math"
	"unsafe"
)

// Type is the type of a Value.
type Type uint8

// The types. The only userdata is Null.
const (
	TypeNil Type = iota
	TypeBoolean
	TypeString
	TypeTable
	TypeFunction
	TypeThread
	TypeUserdata
	typeCell // holds a variable that closures share; scripts never see one
	TypeNumber
)

var typeNames = [...]string{"nil", "boolean", "string", "table", "function", "thread", "userdata", "cell", "number"}

func (t Type) String() string { return typeNames[t] }

// Value is any Lua value, in two words, so that neither a number nor a string needs a box:
//
//	          pointer      bits
//	number    numberMark   the float64
//	string    its bytes    length:32 hash:29 type:3    (a hash of 0 is yet to be computed)
//	boolean   nil          truth:1 type:3
//	other     the object   type:3
//
// The zero Value is nil.
type Value struct {
	pointer unsafe.Pointer
	bits    uint64
}

const (
	typeBits = 3
	typeMask = 1<<typeBits - 1

	// MaxString is the length of the longest string.
	MaxString = math.MaxInt32
)

var numberMark byte

// The values that need no constructor. Null stands for JSON's null.
var (
	Nil   = Value{}
	False = Value{bits: uint64(TypeBoolean)}
	True  = Value{bits: 1<<typeBits | uint64(TypeBoolean)}
	Null  = Value{bits: uint64(TypeUserdata)}
)

// Bool returns True or False.
func Bool(b bool) Value {
	if b {
		return True
	}
	return False
}

// Number returns f as a Value.
func Number(f float64) Value { return Value{unsafe.Pointer(&numberMark), math.Float64bits(f)} }

// Int returns n as a Value.
func Int(n int) Value { return Number(float64(n)) }

// String returns s as a Value, without a copy and without counting its memory: see State.NewString.
func String(s string) Value {
	return Value{unsafe.Pointer(unsafe.StringData(s)), uint64(len(s))<<32 | uint64(TypeString)}
}

// Key is String for a constant that is often looked up in tables.
func Key(s string) Value { return String(s).hashed() }

// Type returns the type of v.
func (v Value) Type() Type {
	if v.IsNumber() {
		return TypeNumber
	}
	return Type(v.bits & typeMask)
}

// IsNil reports whether v is nil.
func (v Value) IsNil() bool { return v.bits == 0 && v.pointer == nil }

// IsNumber reports whether v is a number, and not just convertible to one.
func (v Value) IsNumber() bool { return v.pointer == unsafe.Pointer(&numberMark) }

// IsString reports whether v is a string, and not just convertible to one.
func (v Value) IsString() bool { return v.is(TypeString) }

func (v Value) is(t Type) bool { return Type(v.bits&typeMask) == t && !v.IsNumber() }

// Truthy reports whether v is neither nil nor false.
func (v Value) Truthy() bool { return v.bits > uint64(TypeBoolean) || v.pointer != nil }

// Float returns the number that v must be.
func (v Value) Float() float64 { return math.Float64frombits(v.bits) }

// Str returns the string that v must be. One that a script made is valid until State.Reset.
func (v Value) Str() string { return unsafe.String((*byte)(v.pointer), v.bits>>32) }

// Bytes is Str for those who take bytes. They must not be changed.
func (v Value) Bytes() []byte { return unsafe.Slice((*byte)(v.pointer), v.bits>>32) }

// Table returns the table that v is, or nil.
func (v Value) Table() *Table { return (*Table)(v.object(TypeTable)) }

// Function returns the function that v is, or nil.
func (v Value) Function() *Function { return (*Function)(v.object(TypeFunction)) }

// Coroutine returns the coroutine that v is, or nil.
func (v Value) Coroutine() *Coroutine { return (*Coroutine)(v.object(TypeThread)) }

func (v Value) object(t Type) unsafe.Pointer {
	if v.bits != uint64(t) || v.IsNumber() {
		return nil
	}
	return v.pointer
}

// cell returns the variable that v must hold.
func (v Value) cell() *Value { return (*Value)(v.pointer) }

// ToNumber returns the number that v is, or that it spells.
func (v Value) ToNumber() (float64, bool) {
	switch {
	case v.IsNumber():
		return v.Float(), true
	case v.IsString():
		return ParseNumber(v.Str())
	}
	return 0, false
}

// Equals compares two values without asking their metatables.
func (v Value) Equals(w Value) bool {
	switch {
	case v.IsNumber():
		return w.IsNumber() && v.Float() == w.Float()
	case v.IsString():
		return w.IsString() && v.Str() == w.Str()
	}
	return v == w
}

// String is what tostring gives for a value without a metatable.
func (v Value) String() string {
	switch v.Type() {
	case TypeNil:
		return "nil"
	case TypeBoolean:
		return fmt.Sprint(v.Truthy())
	case TypeNumber:
		return string(AppendNumber(nil, v.Float()))
	case TypeString:
		return v.Str()
	case TypeUserdata:
		return "userdata: (nil)"
	}
	return fmt.Sprintf("%s: %p", v.Type(), v.pointer)
}

// hashed returns the string v with its hash. The function decides the order of pairs, so it is Redis's.
func (v Value) hashed() Value {
	if v.hash() != 0 {
		return v
	}
	s := v.Str()
	h := uint32(len(s))
	for i := len(s) - 1; i >= 0; i-- {
		h ^= h<<5 + h>>2 + uint32(s[i])
	}
	return Value{v.pointer, v.bits | uint64(h<<typeBits)}
}

func (v Value) hash() uint32 { return uint32(v.bits) >> typeBits }
