-- What compiles, and the words for what does not.
x
x x
x =
return return
return 1 2
return;;
;
local 1
local function
local function f( end
local function f(a,) end
local function f(..., a) end
local function f() return ... end
local a <const> = 1
goto a
for i do end
for i = 1 do end
for i, j = 1, 2 do end
for i in do end
for 1 = 1, 2 do end
break
while true do break x() end
while true do local function f() break end end
while true do break; end return 1
if x then else elseif y then end
if x
  then
do
  local a = {
  1, 2
repeat
  local a
(a) = 1
(1) = 1
a.b:c = 1
a:b
f() = 1
a, f() = 1
a, b
local t = {1,,2}
local t = {,}
local t = {[1] 2}
return {1;2,3;}
return {a=1;["b"]=2,3}
return 1..2
return 1 ..2
return 0x
return 0xg
return 0x10, 0XfF, 0x1p4, 1e3, 1E+3, 1e-3, .5, 5., 3.0e0, 1e999, 010, 0xffffffffffffffffff
return 1e
return 1e+
return 1.2.3
return 12ab
return 0x1.8
return "abc
return "abc
  def"
return "a\
  b"
return "\256"
return "\255\0\00\0001\a\b\f\n\r\t\v\\\"\'\q\x41\z"
return 'a\
return [[a
return [==[a]=]
return [=a
return [[a[[b]]
return [=[a[[b]]]=], [[
  x]], [==[]]]==], [[]]
return 1 --[[ a
return 1 --[==[ a ]] ]==] + 1 --[ b
return 1 --[=
return a ~ b
return a != b
return @
return a // b
return é
return "a" "b"
local a = 1 "text that is quoted"
local f = type
  (1)
local a = type(1) (2)
return not not nil, - - 1, #"ab", -2^2, 2^-1, 2^3^2, not 1 == 2, 1 .. 2 .. 3, 1 + 2 .. 3, "a" .. "b" == "ab"
return 1 < 2 == true, 1 or 2 and nil, -3 % 5, 2 * 3 % 4, #"abc" + 1, - "2" ^ 2
return loadstring("return " .. ("("):rep(300) .. "1" .. (")"):rep(300), "=x")
return loadstring("return " .. ("{"):rep(150) .. ("}"):rep(150), "=x") ~= nil
return loadstring(("do "):rep(300), "=x")
return loadstring("return 1" .. ("+a"):rep(5000), "=x") ~= nil
return loadstring("local a = {} a.a = a return a" .. (".a"):rep(5000) .. " == a", "=x")()
return loadstring(("local a "):rep(200), "=x") ~= nil, loadstring(("local a;"):rep(201), "=x")
return loadstring("\nlocal function f() " .. ("local a;"):rep(201), "=x")
return loadstring("return f(" .. ("1,"):rep(240) .. "1)", "=x") ~= nil, (loadstring("return f(" .. ("1,"):rep(260) .. "1)", "=x"))
local a, b = {}, {} for i = 1, 61 do a[i], b[i] = "local v" .. i, "v" .. i end
  return loadstring(table.concat(a, " ") .. " return function() return " .. table.concat(b, "+") .. " end", "=x")
local t = {} for i = 1, 70000 do t[i] = i + 0.5 end
  local r = loadstring("local t = {" .. table.concat(t, ",") .. "} return #t, t[70000] == 70000.5, t[1] + 0.25, t.x == 'y'") return r()
for _, s in ipairs{"\r\n\r\nx", "\n\rx", "\n\n\r\rx", "return [[\r\na\r\nb\n\rc\rd]]", "\1", "x\0", "return '\0'", "\27Lua", "#!x\nreturn 1", ""} do
  local f, e = loadstring(s, "=x") show(f and f(), e) end
for _, name in ipairs{"@file", "=plain", "source\nmore", ("x"):rep(100), "@" .. ("y"):rep(100), "=" .. ("z"):rep(100), ""} do
  show(loadstring("x x", name)) try(loadstring("error('e')", name)) end
