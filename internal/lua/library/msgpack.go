package library

import (
	"math"
	"slices"

	"example.org/broker/internal/lua"
)

// packDepth is the depth at which cmsgpack writes nil for a table, which is how it ends cycles.
const packDepth = 16

// The first bytes of MessagePack's formats. Where a format comes in several sizes, each next byte stands
// for twice the size.
const (
	packedFixMap   = 0x80
	packedFixArray = 0x90
	packedFixStr   = 0xa0
	packedNil      = 0xc0
	packedFalse    = 0xc2
	packedTrue     = 0xc3
	packedFloat32  = 0xca
	packedFloat64  = 0xcb
	packedUint8    = 0xcc
	packedInt8     = 0xd0
	packedStr8     = 0xd9
	packedArray16  = 0xdc
	packedMap16    = 0xde
	packedNegative = 0xe0
)

func newMessagePack(s *lua.State) *lua.Table {
	t := Functions{
		"pack":   pack,
		"unpack": func(s *lua.State, args lua.Args) []lua.Value { return unpackSome(s, args.Str(s, 0), 0, 0) },
		"unpack_one": func(s *lua.State, args lua.Args) []lua.Value {
			offset := args.Int32Or(s, 1, 0)
			return unpackSome(s, args.Str(s, 0), 1, offset)
		},
		"unpack_limit": func(s *lua.State, args lua.Args) []lua.Value {
			limit, offset := args.Int32(s, 1), args.Int32Or(s, 2, 0)
			return unpackSome(s, args.Str(s, 0), limit, offset)
		},
	}.Module(s)
	Put(s, t, "_NAME", lua.String("cmsgpack"))
	Put(s, t, "_VERSION", lua.String("lua-cmsgpack 0.4.0"))
	return t
}

type packer struct {
	state *lua.State
	out   lua.Buffer
}

func pack(s *lua.State, args lua.Args) []lua.Value {
	if len(args) == 0 {
		s.ArgError(-1, "MessagePack pack needs input.")
	}
	p := packer{s, s.NewBuffer()}
	for _, v := range args {
		p.value(v, 0)
	}
	return s.Return(p.out.Value())
}

func (p *packer) value(v lua.Value, depth int) {
	switch p.state.Step(); {
	case v.IsString():
		p.length(len(v.Str()), packedFixStr, 32, packedStr8, 1)
		p.out.Add(v.Str())
	case v.IsNumber():
		p.number(v.Float())
	case v == lua.True:
		p.out.AddBytes(packedTrue)
	case v == lua.False:
		p.out.AddBytes(packedFalse)
	case v.Table() != nil && depth < packDepth:
		p.table(v.Table(), depth+1)
	default:
		p.out.AddBytes(packedNil)
	}
}

func (p *packer) write(format byte, bits uint64, size int) {
	p.out.AddBytes(format)
	writeInteger(&p.out, bits, size, false)
}

// sized writes n in the first format, from one of the given size on, that can hold so large a magnitude.
func (p *packer) sized(format byte, size int, n, magnitude uint64) {
	for ; size < 8 && magnitude>>(8*size) != 0; size *= 2 {
		format++
	}
	p.write(format, n, size)
}

func (p *packer) length(n int, short byte, shortLimit int, long byte, size int) {
	if n < shortLimit {
		p.out.AddBytes(short + byte(n))
	} else {
		p.sized(long, size, uint64(n), uint64(n))
	}
}

func (p *packer) number(f float64) {
	switch n := lua.Truncate(f); {
	case float64(n) != f && float64(float32(f)) == f:
		p.write(packedFloat32, uint64(math.Float32bits(float32(f))), 4)
	case float64(n) != f:
		p.write(packedFloat64, math.Float64bits(f), 8)
	case -32 <= n && n < 128:
		p.out.AddBytes(byte(n))
	case n > 0:
		p.sized(packedUint8, 1, uint64(n), uint64(n))
	default:
		p.sized(packedInt8, 1, uint64(n), uint64(^n)<<1)
	}
}

func (p *packer) table(t *lua.Table, depth int) {
	if count, largest, ok := listKeys(p.state, t); ok && count == largest {
		p.length(count, packedFixArray, 16, packedArray16, 2)
		for i := range count {
			p.value(t.At(i+1), depth)
		}
		return
	}
	p.length(t.Count(), packedFixMap, 16, packedMap16, 2)
	for key, value := range t.All {
		p.value(key, depth)
		p.value(value, depth)
	}
}

type unpacker struct {
	state *lua.State
	rest  string
}

// unpackSome returns all values if there is neither a limit nor an offset. Otherwise it returns the offset
// to go on from, or -1, and then the values.
func unpackSome(s *lua.State, packed string, limit, offset int) []lua.Value {
	switch {
	case limit < 0 || offset < 0:
		s.Errorf("Invalid request to unpack with offset of %d and limit of %d.", offset, len(packed))
	case offset > len(packed):
		s.Errorf("Start offset %d greater than input length %d.", offset, len(packed))
	}
	u, all := unpacker{s, packed[offset:]}, limit == 0 && offset == 0
	values := make([]lua.Value, 0, 4)
	for u.rest != "" && (all || len(values) < limit) {
		if len(values)+1 >= lua.MaxResults {
			s.Errorf("stack overflow (too many return values at once; use unpack_one or unpack_limit instead.)")
		}
		values = append(values, u.value(0))
	}
	switch {
	case all:
	case u.rest == "":
		values = slices.Insert(values, 0, lua.Int(-1))
	default:
		values = slices.Insert(values, 0, lua.Int(len(packed)-len(u.rest)))
	}
	return s.Return(values...)
}

func (u *unpacker) take(n uint64) string {
	if n > uint64(len(u.rest)) {
		u.state.Errorf("Missing bytes in input.")
	}
	taken := u.rest[:n]
	u.rest = u.rest[n:]
	return taken
}

func (u *unpacker) unsigned(size uint64) uint64 { return readInteger(u.take(size), false) }

func (u *unpacker) value(depth int) lua.Value {
	if u.state.Step(); depth > maxNesting {
		u.state.Errorf("stack overflow (in function mp_decode_to_lua_array)")
	}
	switch format := u.take(1)[0]; {
	case format < packedFixMap || format >= packedNegative:
		return lua.Int(int(int8(format)))
	case format < packedFixArray:
		return u.pairs(uint64(format-packedFixMap), depth)
	case format < packedFixStr:
		return u.array(uint64(format-packedFixArray), depth)
	case format < packedNil:
		return u.state.CopyString(u.take(uint64(format - packedFixStr)))
	case format == packedNil:
		return lua.Nil
	case format == packedFalse || format == packedTrue:
		return lua.Bool(format == packedTrue)
	case format == packedFloat32:
		return lua.Number(float64(math.Float32frombits(uint32(u.unsigned(4)))))
	case format == packedFloat64:
		return lua.Number(math.Float64frombits(u.unsigned(8)))
	case format-packedUint8 < 4:
		return lua.Number(float64(int64(u.unsigned(1 << (format - packedUint8))))) // the largest wrap around in Redis too
	case format-packedInt8 < 4:
		size := 1 << (format - packedInt8)
		return lua.Number(float64(extendSign(u.unsigned(uint64(size)), size)))
	case format-packedStr8 < 3:
		return u.state.CopyString(u.take(u.unsigned(1 << (format - packedStr8))))
	case format-packedArray16 < 2:
		return u.array(u.unsigned(2<<(format-packedArray16)), depth)
	case format-packedMap16 < 2:
		return u.pairs(u.unsigned(2<<(format-packedMap16)), depth)
	}
	u.state.Errorf("Bad data format in input.")
	return lua.Nil
}

// Tables grow as they are filled, as in Redis, where that decides their order and their length.
func (u *unpacker) array(n uint64, depth int) lua.Value {
	t := u.state.NewTable(0, 0)
	for i := range n {
		t.SetAt(u.state, int(i)+1, u.value(depth+1))
	}
	return t.Value()
}

func (u *unpacker) pairs(n uint64, depth int) lua.Value {
	t := u.state.NewTable(0, 0)
	for range n {
		t.Set(u.state, u.value(depth+1), u.value(depth+1))
	}
	return t.Value()
}
