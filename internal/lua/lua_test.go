package lua_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"example.org/broker/internal/lua"
	"example.org/broker/internal/lua/library"
)

// What scripts compute is compared with Redis in package scripting. These tests are about what a host relies on.

const memoryLimit = 4 << 20

var errEnough = errors.New("enough")

// newState returns a State as EVAL has it, with a redis.call that does nothing.
func newState() *lua.State {
	s := lua.NewState()
	library.Open(s)
	call := func(s *lua.State, _ lua.Args) []lua.Value { return s.Return(lua.False) }
	library.Put(s, s.Globals, "redis", library.Functions{"call": call}.Module(s).Value())
	s.Globals.Freeze()
	s.LimitMemory(memoryLimit)
	s.Recycle()
	return s
}

func compile(t testing.TB, source string) *lua.Proto {
	t.Helper()
	p, err := lua.Compile("=test", source)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// run returns the first result or the error, as text.
func run(s *lua.State, p *lua.Proto) (outcome string) {
	defer s.Reset()
	if err := s.Run(func() { outcome = s.Call(s.Load(p)).String() }); err != nil {
		outcome = err.Error()
	}
	return strings.Clone(outcome)
}

func interruptAfter(s *lua.State, polls int) {
	s.Poll = func() error {
		if polls--; polls < 0 {
			return errEnough
		}
		return nil
	}
}

func TestWhateverGrowsRunsOutOfMemory(t *testing.T) {
	s := newState()
	for _, source := range []string{
		`local t = {} for i = 1, 1e9 do t[i] = i end`,
		`local t = {} for i = 1, 1e9 do t[-i] = i end`,
		`local t while true do t = {t} end`,
		`local t while true do t = setmetatable({}, t) end`,
		`local f while true do local g = f f = function() return g end end`,
		`local s = "x" while true do s = s .. s end`,
		`local t = {} for i = 1, 1e3 do t[i] = ("x"):rep(1e5) end`,
		`local t = {} for i = 1, 1e3 do t[i] = ("x"):rep(1e5):gmatch(".") end`,
		`local t = {} for i = 1, 1e5 do t[i] = coroutine.wrap(function() end) end`,
		`local t, f = {}, function() end for i = 1, 3e4 do t[i] = coroutine.create(f) coroutine.resume(t[i]) end`,
		`local t = {} for i = 1, 1e3 do t[i] = loadstring("return " .. ("a+"):rep(5000) .. "a") end`,
		`local function f(...) return f(1, unpack({...}, 1, 7000)) + 1 end f()`,
		`local function f() local s = ("x"):rep(1e6) coroutine.wrap(f)() end local _, e = pcall(f) error(e:sub(-17), 0)`,
		`local function f() return (("a"):rep(1e6) .. "b"):gsub("b", f) end f()`,
		`return ("x"):rep(2^31 - 1)`,
		`local s = ("x"):rep(1e5) return s:gsub(".", s)`,
		`local s, t = ("x"):rep(1e5), {} for i = 1, 1e3 do t[i] = s end return table.concat(t)`,
		`local t = {} for i = 1, 100 do t = {t, t} end return cjson.encode(t)`,
		`local t = {} for i = 1, 16 do t = {t, t, t, t, t} end return cmsgpack.pack(t)`,
		`return cjson.decode("[" .. ("[],"):rep(3e5) .. "1]")`,
		`return cmsgpack.unpack("\221\0\15\0\0" .. ("\144"):rep(1e6))`,
	} {
		if got := run(s, compile(t, source)); got != "not enough memory" {
			t.Errorf("%s\ngot %.200s", source, got)
		}
	}
}

func TestGarbageDoesNotCountAsMemory(t *testing.T) {
	s := newState()
	for _, source := range []string{
		`for i = 1, 1e5 do local t = {i, tostring(i), function() return i end} end return true`,
		`local s = "" for i = 1, 2000 do s = s .. ("x"):rep(100) end return true`,
		`local s, t = ("x"):rep(1e6), {} for i = 1, 1e4 do t[i] = s local garbage = s:sub(1, 1000) end return true`,
		`return not pcall(string.rep, "x", 1e9) and #("x"):rep(1e6) == 1e6`,
	} {
		if got := run(s, compile(t, source)); got != "true" {
			t.Errorf("%s\ngot %.200s", source, got)
		}
	}
}

func TestWhateverGoesOnCanBeInterrupted(t *testing.T) {
	s := newState()
	for _, source := range []string{
		`while true do end`,
		`repeat until false`,
		`for i = 1, 1/0 do end`,
		`for _ in os.clock do end`,
		`local function f() return f() end f()`,
		`local function f(n) if n > 0 then f(n - 1) f(n - 1) end end f(100)`,
		`while true do pcall(function() while true do end end) end`,
		`xpcall(error, function() while true do end end)`,
		`while true do coroutine.resume(coroutine.create(function() while true do end end)) end`,
		`load(function() while true do end end)`,
		`("a"):rep(100):find(("a-"):rep(50) .. "b")`,
		`("("):rep(1e6):find("%b()")`,
		`table.insert({}, -2^31, 1)`,
	} {
		interruptAfter(s, 10)
		if got := run(s, compile(t, source)); got != errEnough.Error() {
			t.Errorf("%s\ngot %.200s", source, got)
		}
	}
}

// Counted as one step each, thousands of these would pass before the next Poll.
func TestSlowStepsBringThePollNearer(t *testing.T) {
	const values = `local s, t = (" "):rep(2e5) .. 1, {} local keyed = {[s] = 1}
		for i = 1, 65536 do t[i] = i end for i = 1, 65536 do t[i] = nil end `
	s := newState()
	for _, step := range []string{
		`tonumber(s)`, `tonumber(s, 2)`, `local _ = s + 0`, `math.abs(s)`, `for _ = s, 0 do end`,
		`rawget(keyed, s)`, `rawequal(s, s)`, `next(keyed, s)`, `cjson.decode(s)`, `s:match(s)`, `table.maxn(t)`,
	} {
		interruptAfter(s, 200)
		if got := run(s, compile(t, values+"for i = 1, 1000 do "+step+" end")); got != errEnough.Error() {
			t.Errorf("%s\ngot %.200s", step, got)
		}
	}
}

func TestWhateverNestsEndsInAnError(t *testing.T) {
	s := newState()
	for source, want := range map[string]string{
		`local function f() f() end f()`:                                            "stack overflow",
		`local function f() tostring(setmetatable({}, {__tostring = f})) end f()`:   "C stack overflow",
		`local function f() coroutine.wrap(f)() end f()`:                            "C stack overflow",
		`("a"):rep(1e5):match(("a?"):rep(1e5))`:                                     "pattern too complex",
		`local j = cjson.new() j.decode_max_depth(1e9) j.decode(("["):rep(1e6))`:    "too many nested",
		`local j, t = cjson.new(), {} t[1] = t j.encode_max_depth(1e9) j.encode(t)`: "excessive nesting",
		`cmsgpack.unpack(("\145"):rep(1e6))`:                                        "stack overflow",
		`return select(2, loadstring("return a" .. (".a"):rep(1e5)))`:               "too many syntax levels",
		`return select(2, loadstring("if a" .. (" or a"):rep(1e5) .. " then end"))`: "too many syntax levels",
		`return select(2, loadstring(("a()"):rep(1e6)))`:                            "chunk is too long",
	} {
		if got := run(s, compile(t, source)); !strings.Contains(got, want) {
			t.Errorf("%s\ngot %.200s, want %s", source, got, want)
		}
	}
}

func addJob(t testing.TB) *lua.Proto {
	source, err := os.ReadFile("testdata/addjob.lua")
	if err != nil {
		t.Fatal(err)
	}
	return compile(t, string(source))
}

func TestAnOrdinaryScriptLeavesNoGarbage(t *testing.T) {
	s, p := newState(), addJob(t)
	allocations := testing.AllocsPerRun(100, func() {
		if s.Call(s.Load(p)).Str() != "bull:q:12345" {
			t.Error("the script went wrong")
		}
		s.Reset()
	})
	if allocations != 0 {
		t.Errorf("%v allocations in a run", allocations)
	}
}

// Any source must give a syntax error or code that can run, and must leave the State as good as new.
func FuzzCompileAndRun(f *testing.F) {
	for _, source := range []string{
		`local a, b = 1, "x" a, b = b, a return a .. b, #a, -b, not a, a == b or a < "y" and {a, [b] = 2, c = 3}`,
		`local function f(n, ...) if n > 2 then return select("#", ...) elseif n then return f(n + 1, n, ...) end end return f(0)`,
		`local t = {} for i = 1, 9, 2 do t[i] = function() i = i % 2 ^ 3 end end for k, v in pairs(t) do v() break end repeat local x until true`,
		`local o = setmetatable({}, {__index = table, __call = rawequal}) function o:m(...) return arg.n end o:insert(1) o:sort() return o:m"a", o{}`,
		`local c = coroutine.wrap(function(...) while true do pcall(error, coroutine.yield(...)) end end) c(1) return c(unpack{1, nil, 3})`,
		`return ("%5.2f %q %x"):format(1e3, "\0\n", 0xff):gsub("(%d)%f[%D]()%b''", "%2"), [==[a]==], ("abc"):byte(-2, 9) --[[x]]`,
		`return cjson.decode(cjson.encode{1, {a = "\1"}}), cmsgpack.unpack(cmsgpack.pack{1.5, -70000}), struct.unpack(">!2i3c0s", struct.pack("<i3s", 1, "a"))`,
	} {
		f.Add(source)
	}
	s, check := newState(), compile(f, `local t = {"a"} t[2] = function() return t[1] .. 1 end return t[2]()`)
	f.Fuzz(func(t *testing.T, source string) {
		p, err := lua.Compile("=fuzz", source)
		if err != nil {
			return
		}
		interruptAfter(s, 3)
		run(s, p)
		if s.Poll = nil; run(s, check) != "a1" {
			t.Error("the State is damaged")
		}
	})
}

func BenchmarkAddJob(b *testing.B) {
	s, p := newState(), addJob(b)
	for b.Loop() {
		s.Call(s.Load(p))
		s.Reset()
	}
}
