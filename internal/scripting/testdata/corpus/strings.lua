-- Conversions.
for _, s in ipairs{"1e3", "inf", "-Infinity", "nan", "99999999999999999999", "0x1F", "-0x10", "0x", "0x.8p1", "1e", " 1 ", "1 2", "", " ", "+5", "--5", ".", "5.", ".5e1", "1_0", "1e400", "1e-400", "0b1", "1f", "\n7\t", "infx", "1\0"} do show(s, tonumber(s)) end
return tonumber("ff", 16), tonumber("0xff", 16), tonumber("z", 36), tonumber("8", 8), tonumber("-1", 2), tonumber(" 11 ", 2), tonumber(11, 2), tonumber("1.5", 16), tonumber("", 2), tonumber(("f"):rep(20), 16), tonumber(nil), tonumber({}), tonumber("1.5", 10)
return tonumber("fffffffffffffffffF", 16), tonumber("fffffffffffffffffg", 16), tonumber("fffffffffffffffff.f", 16)
try(tonumber) try(tonumber, "1", 1) try(tonumber, {}, 2) try(tostring) try(type)

-- Simple functions.
return ("hello"):sub("2", "3"), ("hello"):sub(-3), ("hello"):sub(0), ("hello"):sub(4, 2), ("hello"):sub(-100, 100), ("hello"):sub(2.9), string.sub(12345, 2, -2), ("x"):sub(2^53), ("x"):sub(0/0), ("x"):sub(1, 1/0)
return ("ab"):rep("3"), ("ab"):rep(0), ("ab"):rep(-1), (""):rep(1e6), ("abc"):rep(7), ("a"):rep(2.9)
return ("\255aZ\200é"):upper(), ("\255aZ@["):lower(), ("abc\0"):reverse(), ("a\0b"):len(), string.len(1.50)
return ("abc"):byte(), ("abc"):byte(-1), ("abc"):byte(10), ("abc"):byte(0), ("abc"):byte(1, -1)
return string.char(), string.char(0, 255, "65"), pcall(string.char, 256), pcall(string.byte, ("x"):rep(9000), 1, -1)
return ("x"):rep()
return ("x"):sub({})
return string.rep()
local t = {rep = string.rep} return t:rep(2)
local f = string.upper return f(nil)

-- Formats.
return ("%.2f|%x|%g|%u|%q|%c|%5s|%-5s|%.2s|%%|%i"):format("3.14159", "255", 1e20, 3, 'a"\n\r\0\\', 65, "a", "b", "xyz", 7.9)
return ("%d %d %d %d %d"):format(2^53, -2^63, 2^63, -0.5, "12"), ("%x %X %o %u"):format(-1, 2^63, 8, -1), ("%x"):format(2^64)
return ("%5d|%-5d|%05d|%+d|% d|%.3d|%8.3d|%08.3d|%.0d|%#x|%#o|%#X|%#.0o|%#x"):format(1, 2, -3, 4, 5, 6, -7, 8, 0, 255, 8, 255, 0, 0)
return ("%e|%E|%.0e|%#.0e|%g|%G|%#g|%.0g|%#.3g|%10.4g|%g|%g|%#g"):format(1.5, 1e-10, 15, 15, 100000, 1e-10, 1.5, 15, 100, 3.14159, 1e6, 0.0001, 0)
return ("%f|%5f|%05f|%+f|%E|%.0f|%.0f|%#.0f|%.99f|%f"):format(1/0, -1/0, 1/0, 1/0, 1/0, 0.5, 1.5, 3, 0.1, 1e300)
return ("%s|%s|%10s|%.3s"):format("a\0b", ("a\0"):rep(60), 1.5, ("x"):rep(200)), ("%c|%3c|%-3c|%c"):format(0, 0, 0, 321)
for _, f in ipairs{"%", "%y", "%d %d", "%100d", "%.100f", "%------d", "%ld", "%5%", "%F", "%a", "%\0", "a\0b%d"} do try(string.format, f, 1) end
try(string.format, "%d", "x") try(string.format, "%s", {}) try(string.format, "%s", nil) try(string.format, "%s", true) try(string.format, "%q", 1)

-- Patterns.
return ("abc"):find("x"), ("abc"):match("x"), ("abc"):find(""), ("abc"):find("", 10), ("a.c"):find(".", 1, true), ("abc"):find("b", -1), ("abc"):find("(b)()")
return ("a\0b"):find("\0"), ("a\0b"):find("%z"), ("a\0b"):match("a.\0x"), ("a\0."):find("\0."), ("x"):find("x", nil, nil)
return ("THE (quick) fox"):find("%f[%a]%a+%f[%A]", 5), ("THE (quick) fox"):gsub("%f[%w]%w+", "<%0>"), ("a"):find("%f[%z]")
return ("f(a(b)c)d"):match("%b()"), ("'a'b'"):match("%b''"), ("(("):match("%b()"), ("abab"):match("(ab)%1"), ("bull:q:12"):match(".*:(.*)"), ("  x "):match("^%s*(.-)%s*$")
return ("a]-^"):match("[]a]+"), ("a-z"):match("[a-]+"), ("^x"):match("[%^]"), ("b"):match("[^a-c]"), ("]"):match("[^]]"), ("a$b^"):match("a$b^"), ("*a"):match("*a"), ("-"):match("[a%-z]")
for class in ("acdlpsuwxzACDLPSUWXZg."):gmatch(".") do local t = {} for c = 0, 255 do t[#t + 1] = string.char(c):match("%" .. class) end show(class, table.concat(t)) end
for _, p in ipairs{"%", "[a", "[", "[^", "[%", "(a", "a)", "%1", "(a%1)", "%0", "%b", "%ba", "%f", "%fa", "x[", ("()"):rep(33), "(()a)%2"} do try(string.match, "aa", p) end
return ("abc"):gsub("b", 5), ("abc"):gsub("", "-"), ("abc"):gsub("%w", "%0%1%%"), ("abc"):gsub("^.", "x"), ("abc"):gsub(".", "x", 2), ("abc"):gsub(".", "x", -1), ("abc"):gsub("()", "%1"), ("abc"):gsub("b*", "-")
return ("abc"):gsub(".", {a = 1, b = false}), ("abc"):gsub("(a)(b)", function(a, b) return b .. a end), ("abc"):gsub(".", function() end), ("a"):gsub("a", "%"), ("a"):gsub("a", "%x")
try(string.gsub, "a", "a", "%2") try(string.gsub, "a", "a", true) try(string.gsub, "a", "a", {a = {}}) try(string.gsub, "a", "a") try(string.gsub, "a", "(a", "%1")
for k, v in ("a=1, b=2"):gmatch("(%w+)=(%w+)") do show(k, v) end for w in ("ab"):gmatch("x*") do show(w) end for w in ("^a^a"):gfind("^a") do show(w) end
return #("a"):rep(100000):match(".-$"), #("a"):rep(100000):match("a*"), #("a"):rep(150):match(("a?"):rep(150))
