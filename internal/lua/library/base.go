package library

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"example.org/broker/internal/lua"
)

var (
	metaToString  = lua.Key("__tostring")
	metaProtected = lua.Key("__metatable")
	fieldErr      = lua.Key("err")
)

func openBase(s *lua.State) {
	Functions{
		"assert": assert, "error": raise, "pcall": pcall, "xpcall": xpcall,
		"type": typeOf, "tonumber": toNumber, "tostring": toString, "select": selectFrom, "unpack": unpack,
		"next": next, "pairs": iterator(next, lua.Nil), "ipairs": iterator(nextItem, lua.Int(0)),
		"getmetatable": getMetatable, "setmetatable": setMetatable,
		"rawequal": rawEqual, "rawget": rawGet, "rawset": rawSet,
		"load": load, "loadstring": loadString, "collectgarbage": newCollectGarbage(), "gcinfo": gcInfo,
	}.addTo(s, s.Globals)
	Put(s, s.Globals, "_G", s.Globals.Value())
	Put(s, s.Globals, "_VERSION", lua.String("Lua 5.1"))
}

func assert(s *lua.State, args lua.Args) []lua.Value {
	if !args.Any(s, 0).Truthy() {
		s.Errorf("%s", lua.CString(args.StrOr(s, 1, "assertion failed!")))
	}
	return args
}

func raise(s *lua.State, args lua.Args) []lua.Value {
	raiseAt(s, args.Get(0), args.Int32Or(s, 1, 1))
	return nil
}

// raiseAt raises a value, after the position of a caller if it is text.
func raiseAt(s *lua.State, v lua.Value, level int) {
	if text, ok := s.ToString(v); ok && level > 0 {
		b := s.NewBuffer()
		b.Add(s.Where(level))
		b.Add(text.Str())
		v = b.Value()
	}
	s.Raise(v)
}

// pcall gives the text of an error reply instead of its table, and after any other table its err, as in Redis.
func pcall(s *lua.State, args lua.Args) []lua.Value {
	f := args.Any(s, 0)
	var results []lua.Value
	err := s.Try(func() { results = s.CallAll(f, args[1:]...) })
	if err == nil {
		return withStatus(s, true, results...)
	}
	if err.Value.Table() == nil {
		return withStatus(s, false, err.Value)
	}
	text := s.Index(err.Value, fieldErr)
	if text.IsString() || text.IsNumber() {
		return withStatus(s, false, text)
	}
	return withStatus(s, false, err.Value, text)
}

// xpcall calls the handler after the stack has unwound, which only a debug library could tell.
func xpcall(s *lua.State, args lua.Args) []lua.Value {
	handler := args.Any(s, 1)
	var results []lua.Value
	err := s.Try(func() { results = s.CallAll(args[0]) })
	if err == nil {
		return withStatus(s, true, results...)
	}
	const tries = 200 // an error in the handler goes to the handler too
	for try := 0; try < tries && handler.Function() != nil; try++ {
		var handled lua.Value
		raised := err.Value
		if err = s.Try(func() { handled = s.Call(handler, raised) }); err == nil {
			return withStatus(s, false, handled)
		}
	}
	return withStatus(s, false, lua.String("error in error handling"))
}

func typeOf(s *lua.State, args lua.Args) []lua.Value {
	return s.Return(lua.String(args.Any(s, 0).Type().String()))
}

func toNumber(s *lua.State, args lua.Args) []lua.Value {
	var f float64
	var ok bool
	s.Read(args.Get(0))
	if base := args.Int32Or(s, 1, 10); base == 10 {
		f, ok = args.Any(s, 0).ToNumber()
	} else if text := args.Str(s, 0); base < 2 || base > 36 {
		s.ArgError(1, "base out of range")
	} else {
		f, ok = parseUnsigned(text, base)
	}
	if !ok {
		return s.Return(lua.Nil)
	}
	return s.Return(lua.Number(f))
}

// parseUnsigned reads an integer as C's strtoul does: a negative one wraps around, and a huge one stops
// at the largest.
func parseUnsigned(text string, base int) (float64, bool) {
	digits, negative := strings.CutPrefix(strings.Trim(lua.CString(text), lua.Spaces), "-")
	if !negative {
		digits = strings.TrimPrefix(digits, "+")
	}
	if base == 16 && len(digits) > 2 && strings.EqualFold(digits[:2], "0x") {
		digits = digits[2:]
	}
	n, err := strconv.ParseUint(digits, base, 64)
	if negative && err == nil {
		n = -n
	}
	if errors.Is(err, strconv.ErrRange) { // which comes before the remaining digits are looked at
		const all = "0123456789abcdefghijklmnopqrstuvwxyz"
		return float64(n), strings.Trim(digits, all[:base]+strings.ToUpper(all[:base])) == ""
	}
	return float64(n), err == nil
}

func toString(s *lua.State, args lua.Args) []lua.Value {
	v := args.Any(s, 0)
	if handler := s.Metafield(v, metaToString); !handler.IsNil() {
		return s.Return(s.Call(handler, v))
	}
	if text, ok := s.ToString(v); ok {
		return s.Return(text)
	}
	return s.Return(s.CopyString(v.String()))
}

func selectFrom(s *lua.State, args lua.Args) []lua.Value {
	if first := args.Get(0); first.IsString() && strings.HasPrefix(first.Str(), "#") {
		return s.Return(lua.Int(len(args) - 1))
	}
	n := args.Int32(s, 0)
	if n < 0 {
		n += len(args)
	}
	if n < 1 {
		s.ArgError(0, "index out of range")
	}
	return args[min(n, len(args)):]
}

func unpack(s *lua.State, args lua.Args) []lua.Value {
	t := args.Table(s, 0)
	first, last := args.Int32Or(s, 1, 1), args.Int32Or(s, 2, t.Len())
	count := max(last-first+1, 0)
	if count+len(args) > lua.MaxResults {
		s.Errorf("too many results to unpack")
	}
	results := s.Results(count)
	for i := range results {
		results[i] = t.At(first + i)
	}
	return results
}

// iterator returns a function such as pairs, which starts a loop over a table with the given step.
func iterator(step lua.Native, start lua.Value) lua.Native {
	function := lua.NewNative(step)
	return func(s *lua.State, args lua.Args) []lua.Value {
		return s.Return(function, args.Typed(s, 0, lua.TypeTable), start)
	}
}

func next(s *lua.State, args lua.Args) []lua.Value {
	key, value := args.Table(s, 0).Next(s, args.Get(1))
	if key.IsNil() {
		return s.Return(key)
	}
	return s.Return(key, value)
}

func nextItem(s *lua.State, args lua.Args) []lua.Value {
	i := args.Int32(s, 1) + 1
	if value := args.Table(s, 0).At(i); !value.IsNil() {
		return s.Return(lua.Int(i), value)
	}
	return nil
}

func getMetatable(s *lua.State, args lua.Args) []lua.Value {
	v := args.Any(s, 0)
	shown := s.Metafield(v, metaProtected)
	if meta := s.Metatable(v); meta != nil && shown.IsNil() {
		shown = meta.Value()
	}
	return s.Return(shown)
}

func setMetatable(s *lua.State, args lua.Args) []lua.Value {
	t := args.Table(s, 0)
	if len(args) < 2 || !args[1].IsNil() && args[1].Table() == nil {
		s.ArgError(1, "nil or table expected")
	}
	if !s.Metafield(args[0], metaProtected).IsNil() {
		s.Errorf("cannot change a protected metatable")
	}
	t.SetMetatable(s, args[1].Table())
	return args[:1]
}

func rawEqual(s *lua.State, args lua.Args) []lua.Value {
	s.Read(args.Get(0))
	return s.Return(lua.Bool(args.Any(s, 0).Equals(args.Any(s, 1))))
}

func rawGet(s *lua.State, args lua.Args) []lua.Value {
	s.Read(args.Get(1))
	return s.Return(args.Table(s, 0).Get(args.Any(s, 1)))
}

func rawSet(s *lua.State, args lua.Args) []lua.Value {
	args.Table(s, 0).Set(s, args.Any(s, 1), args.Any(s, 2))
	return args[:1]
}

func loadString(s *lua.State, args lua.Args) []lua.Value {
	source := args.Str(s, 0)
	return compile(s, args.StrOr(s, 1, source), source)
}

func load(s *lua.State, args lua.Args) []lua.Value {
	name, reader, source := args.StrOr(s, 1, "=(load)"), args.Typed(s, 0, lua.TypeFunction), s.NewBuffer()
	err := s.Try(func() {
		for piece := s.Call(reader); !piece.IsNil() && !piece.Equals(lua.String("")); piece = s.Call(reader) {
			if !source.AddValue(piece) {
				s.Errorf("reader function must return a string")
			}
		}
	})
	if err != nil {
		return s.Return(lua.Nil, err.Value)
	}
	return compile(s, name, source.Value().Str())
}

func compile(s *lua.State, name, source string) []lua.Value {
	s.Work(100 * len(source))
	proto, err := lua.Compile(lua.CString(name), source)
	if err != nil {
		return s.Return(lua.Nil, s.CopyString(err.Error()))
	}
	s.Charge(proto.Size())
	return s.Return(s.Load(proto))
}

// newCollectGarbage returns a collectgarbage that only counts. Go collects when it sees fit.
func newCollectGarbage() lua.Native {
	settings := map[string]*int{"setpause": new(200), "setstepmul": new(200)}
	return func(s *lua.State, args lua.Args) []lua.Value {
		switch option := args.StrOr(s, 0, "collect"); option {
		case "count":
			return s.Return(lua.Number(float64(s.MemoryInUse()) / 1024))
		case "step":
			return s.Return(lua.True)
		case "setpause", "setstepmul":
			old := *settings[option]
			*settings[option] = args.Int32Or(s, 1, 0)
			return s.Return(lua.Int(old))
		case "collect", "stop", "restart":
		default:
			s.ArgError(0, "invalid option '"+lua.CString(option)+"'")
		}
		return s.Return(lua.Int(0))
	}
}

func gcInfo(s *lua.State, _ lua.Args) []lua.Value {
	return s.Return(lua.Number(math.Floor(float64(s.MemoryInUse()) / 1024)))
}
