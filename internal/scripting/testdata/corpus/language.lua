-- Assignment, scope and closures.
local a, b = 1, 2 a, b = b, a return a, b
local a, b, c = 1, 2, 3 a, b, c = c, a, b return a, b, c
local t, i = {}, 1 i, t[i] = i + 1, 20 return t, i
local t, i = {}, 1 t[i], i = 20, i + 1 return t, i
local t = {} local u = t t.a, t = 1, 2 return u, t
local a a, a = 1, 2 return a
local a, b, c = (function() return 1, 2 end)() return a, b, c
local a, b = 1, 2, show("extra") a, b = 3 return a, b
local a = 1 local a = a + 1 do local a = a * 5 show(a) end return a
local a = 1 a = {a, a} return a
local a, b = 1, false a = b or a a = a and b return a
local n = 0 local function inc() n = n + 1 return n end pcall(function() local x return x.y end) inc() return n
local n = 0 local function inc() n = n + 1 return 10 end return n + inc(), n .. inc(), n < inc(), {n, inc(), n}
local t = {} local i = 1 local function f() i = 2 return "v" end t[i] = f() return t
local fs = {} for i = 1, 3 do fs[i] = function() i = i + 10 return i end end return fs[1](), fs[1](), fs[2](), fs[3]()
local fs = {} for k, v in ipairs{5, 6} do fs[k] = function() return k, v end end return fs[1](), fs[2]()
local fs, i = {}, 0 while i < 3 do i = i + 1 local j fs[i] = function() j = (j or 0) + i return j end if i == 2 then break end end return fs[1](), fs[1](), fs[2]()
local fs, i = {}, 0 repeat local j = i i = i + 1 fs[i] = function() j = j + 1 return j end until j >= 2 return #fs, fs[1](), fs[3]()
local function f(n) if n == 0 then return 0 end return n + f(n - 1) end local g = f f = function() return 100 end return g(3)
local function outer(a) return function(b) return function(c) a = a + 1 return a + b + c end end end local f = outer(1) return f(2)(3), f(2)(3)
local function f() return function() end end return f() == f()
for i = 1, 3 do show(i) i = i * 10 end
for i = 10, 1, -3 do show(i) end for i = 1, 0 do show(i) end for i = 0.1, 0.5, 0.1 do show(i) end for i = "1", "3", "2" do show(i) end
for i = 1, 0/0 do show(i) end for i = 2, 1, 0 do show(i) break end for i = 1, 2, 0 do show(i) break end
for a, b, c, d in function(s, i) if i < 2 then return i + 1, s end end, "s", 0 do show(a, b, c, d) end
for k in setmetatable({}, {__call = function(self, s, i) if not i then return false end end}) do show(k) break end

-- Calls and extra arguments.
local function f(...) return select("#", ...), ... end return f(), f(nil), (f(1, 2)), f(1, nil, nil)
local function f(...) local a, b = ... return {...}, {..., 9}, {(...)}, a, b end return f(1, nil, 3)
local function f(a, b, ...) return a, b, ... end show(f()) show(f(1)) show(f(1, 2, 3, 4))
local function f(...) return arg end return f(1, nil, 3), f()
local function f(...) local x = ... return arg end return f(1)
local function f(n, ...) if n == 0 then return select("#", ...) end return f(n - 1, n, ...) end return f(500)
local function f(n) if n == 0 then return "done" end return f(n - 1) end return f(100000)
local function f(n) return n == 0 and 0 or 1 + f(n - 1) end return f(10000)
local function f() return 1 + f() end return pcall(f)
local t = setmetatable({}, {__index = function(t, k) return t[k] end}) return t.x
local o = {n = 1} function o:add(k) self.n = self.n + k return self end function o.get(self) return self.n end return o:add(2):add(3):get()
local a = {b = {c = {}}} function a.b.c:f(...) return self == a.b.c, ... end return a.b.c:f"x", a.b.c:f{1}
return select(-1, 1, 2, 3), select(2, 1, 2, 3), select("#"), select(5, 1)
return select(0)
return select(-3, 1)
return unpack({1, 2, 3}, -1, 1), unpack({1, 2}, 2), unpack({}, 1, 0), unpack({1, nil, 3})
local t = {} for i = 1, 9000 do t[i] = i end return select("#", unpack(t, 1, 7000)), pcall(unpack, t)
return unpack({}, -2^31, 2^31 - 1)

-- Operators.
return 5 % 3, -5 % 3, 5 % -3, 5.5 % 2, 5 % 0, 5 % (1/0), 2^53 + 1, 1e308 * 10, 7 / 2, 2^0.5, 10^15, 10^25, 10^-3, 0^0, (-8)^(1/3), (-2)^3, 1.1^100
return "10" + 5, "0x10" * 1, " 5 " - 1, "1e1" / 2, "010" + 0, -"3", 10 .. 20, "2" ^ "3", "inf" + 0, "5\0x" + 0
return 1 == "1", "a" < "b", "a" < "B", "" < "a", "a\0b" < "a\0c", "a" <= "a", "10" < "9", 0/0 == 0/0, 0/0 < 1, 0/0 >= 1, not (0/0 <= 1)
return nil and 1, false or nil, 0 and "", nil == false, 1 and nil or 2, (1 < 2) == (2 > 1)
local zero = 0 return -zero, 1 / -zero, -zero == zero, tostring(-zero), -zero .. ""
return 1e14 .. "", 1e15 .. "", 99999999999999 .. "", 123456789012345 .. "", 0.1 .. "", 1700000000.123 .. "", 1e100 .. "", 1/0 .. "", -1/0 .. "", 2^53 .. "", 1e-5 .. "", 1/3 .. ""
return tostring(0/0), tostring(-(0/0)), tostring(math.huge - math.huge), tostring(math.sqrt(-1)), tostring(math.log(-1)), tostring(math.log10(-1)), tostring(math.acos(2)), tostring(math.fmod(1, 0)), tostring((-1)^0.5)

-- Errors name the variable and the line.
local a a()
local a return a.b
local a = {} return a.b.c
local a = {} a.b.c = 1
local a = {} return a[1].c
local a = {} local k = "x" return a[k].c
local a = {} a:m()
local a a:m()
local a = {} a.f()
local a return function() return a.b end, (function() return a + 1 end)()
return string.nope()
return ("x"):nope()
return ("x").y.z
local s = "x" s.y = 1
local a, b = 1, {} return a + b
local a, b = "x", 1 return a * b
return "x" + 1
return {} .. "x"
local a, b = "x", nil return a .. b .. a
local a, b = nil, {} return a .. b
local a = true return #a
local a return -a
local a return (a).b
local a, b return (a or b).c
local function f() end return f().x
local function f() end f()()
return 1 < "2"
return {} < {}
return nil > 1
return true <= false
return type < 1
local t = {} t[nil] = 1
local t = {} t[0/0] = 1
return {[nil] = 1}
return ({})[nil], ({})[0/0]
for i = "a", 2 do end
for i = 1, {} do end
for i = 1, 2, nil do end
for k in nil do end
for k in pairs(nil) do end
for k in next, 5 do end
return nope
nope = 1
string.x = 1
local t = {}
  local x = 1 +
    t.a
    +
    2
local t = {}
  show(1,
    t.a.b
    ,
    2)
local t = {}
  t.f(1,
    2
  )
local t = {}
  local s = "a" ..
    t.x ..
    "b"
local t = {}
  local u = {
    a = 1,
    b = t.x.y,
    c = 2,
  }
local t = {}
  if t.a
    and t.b
    or t.c.d
  then end
local t
  function t.f()
  end
error("a")
error("a", 0)
error("a", 2)
error(42)
error()
error({1})
local function f() error("deep", 2) end
  local function g()
    f()
  end
  g()
local function f() error("tail", 2) end local function g() return f() end g()
local function f() error("tail", 3) end local function g() return f() end g()
local function f() return error("direct") end f()
return pcall(error, {err = "reply"}), pcall(error, {err = 5}), pcall(error, {err = true})
return pcall(pcall, error, "x")
return pcall(nil)
return pcall(setmetatable({}, {__call = function(self, a) return a end}), 7)
return xpcall(function() error({code = 1}) end, function(e) return e.code, 2 end)
return xpcall(function(...) return select("#", ...), 2 end, show, "ignored")
return xpcall(error, nil)
return xpcall(function() error("a") end, function() error("b") end)
local function f() return 1 + f() end return xpcall(f, function(e) return "handled: " .. e end)
return assert(1, 2, 3)
assert(false)
assert(nil, "why")
assert(false, {})
assert(false, 12)
assert()

-- Metatables.
local m = {} for _, e in ipairs{"add", "sub", "mul", "div", "mod", "pow", "unm", "concat", "len"} do m["__" .. e] = function(a, b) return e .. type(a) .. type(b) end end
  local o = setmetatable({}, m) return o + 1, 1 - o, o * o, "2" / o, o % 2, 2 ^ o, -o, o .. "a", 1 .. o, "a" .. "b" .. o, o .. "a" .. "b", #o
local m = {__eq = function() return 1 end} local a, b, c = setmetatable({}, m), setmetatable({}, m), setmetatable({}, {__eq = function() return 1 end})
  return a == b, a ~= b, a == c, a == 1, rawequal(a, b)
local m = {__lt = function(a, b) return a[1] < b[1] end} local a, b = setmetatable({1}, m), setmetatable({2}, m) return a < b, a > b, a <= b, a >= b, pcall(function() return a < 1 end)
local m = {__le = function() return nil end} local a = setmetatable({}, m) return a <= a, pcall(function() return a < a end)
local base = {x = 1} local t = setmetatable({}, {__index = setmetatable({}, {__index = base})}) return t.x, t.y, rawget(t, "x"), t[1]
local store = {} local t = setmetatable({a = 1}, {__newindex = store}) t.a, t.b, t[1] = 2, 3, 4 return t, store
local t = setmetatable({}, {__newindex = function(t, k, v) rawset(t, k, v * 2) end}) t.a = 1 t.a = t.a + 1 return t
local t = {} setmetatable(t, {__index = t}) return t.x
local t = {} setmetatable(t, {__newindex = t}) t.x = 1
return setmetatable({}, {__index = 5}).x
return setmetatable({}, {__index = "text"}).len
return setmetatable({}, {__call = 5})()
local t = setmetatable({}, {__call = function(...) return select("#", ...) end}) local function f() return t(1, 2) end return f()
local t = setmetatable({}, {__metatable = "locked"}) return getmetatable(t), pcall(setmetatable, t, {})
return tostring(setmetatable({}, {__tostring = function() return 5 end})), tostring(nil), tostring(true), tostring({}), tostring(type)
return getmetatable("").__index == string, getmetatable(1), getmetatable(nil), getmetatable(type)
try(setmetatable, {}) try(setmetatable, 1, {}) try(setmetatable, {}, 1) try(setmetatable, string, {}) try(rawset, string, 1, 1) try(table.insert, string, 1)

-- Coroutines.
local co = coroutine.create(function(a, b) local c, d = coroutine.yield(a + b) show(c, d) return coroutine.yield() end)
  for i = 1, 4 do show(coroutine.status(co), coroutine.resume(co, i, 10)) end
local f = coroutine.wrap(function() for i = 1, 3 do coroutine.yield(i) end end) for i in f do show(i) end return f()
local f = coroutine.wrap(function() error("inside") end) f()
local f = coroutine.wrap(function() error({1}) end) f()
local co = coroutine.create(function() local x return x.y end) return coroutine.resume(co), coroutine.status(co), coroutine.resume(co)
local outer outer = coroutine.create(function()
    show(coroutine.running() == outer, coroutine.status(outer), coroutine.resume(outer))
    coroutine.wrap(function() show(coroutine.status(outer), coroutine.resume(outer)) end)()
  end) return coroutine.resume(outer), coroutine.running()
return coroutine.wrap(function() return pcall(coroutine.yield, 1) end)()
return coroutine.wrap(function() return setmetatable({}, {__index = function() coroutine.yield() end}).x end)()
return coroutine.wrap(function() for k in function() coroutine.yield() end do end end)()
local n = 0 local f = coroutine.wrap(function() local function deep(k) if k > 0 then deep(k - 1) end n = n + 1 coroutine.yield(n) end deep(300) end) for i = 1, 300 do f() end return n, f()
local function nest() return coroutine.wrap(nest)() end return (pcall(nest))
try(coroutine.create, type) try(coroutine.resume, 1) try(coroutine.status) try(coroutine.yield) show(type(coroutine.create(function() end)))

-- Loading.
local parts, i = {"return ", 1, " + ", "...", ""}, 0 return load(function() i = i + 1 return parts[i] end)(2)
return load(function() return {} end)
return load(function() error("reader") end)
return load("return 1")
return loadstring(string.dump(function() end))
return collectgarbage(), collectgarbage("collect"), type(collectgarbage("count")), type(gcinfo()), pcall(collectgarbage, "x")
