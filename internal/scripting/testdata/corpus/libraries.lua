-- math
return math.floor(-1.5), math.ceil(-0.5), math.abs("-3"), math.max(1, "5", 3), math.min(2, 0/0), math.huge, -math.huge, math.pi, math.sqrt(2)
return math.fmod(-7, 3), math.mod(7, -3), math.fmod(1, 1/0), math.ldexp(1, 10), math.pow(2, 0.5), math.deg(1), math.rad(180), math.frexp(10)
show(math.modf(-3.5)) show(math.modf(1/0)) show(math.modf(-2)) try(math.max) try(math.floor, "x") try(math.pow) try(math.fmod) try(math.atan2) try(math.ldexp)
for i = -20, 22 do show(math.log10(10^i), 10^i, math.log(2^i) / math.log(2), math.exp(i / 4)) end
return math.log(0), math.log(1), math.exp(1), math.exp(-1/0), math.exp(710), math.log10(0), 0^-1, 2^1024, 2^-1074, (-1)^(1/0), 0.5^(1/0)
for _, f in ipairs{"sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh"} do show(f, tostring(math[f](0.5)), math[f](0)) end
math.randomseed(42) return math.random(), math.random(10), math.random(-5, 5), pcall(math.random, 2, 1)
math.randomseed(-7.5) return math.random(2^31 - 1), math.random("6")

-- bit
return bit.tobit(2^32 + 5), bit.tobit(2^31), bit.tobit(1.5), bit.tobit(2.5), bit.tobit(-1.5), bit.tobit("7"), bit.bnot(0), bit.band(0xff, 0xf0, 0x3c), bit.bor(1, 2^31), bit.bxor(-1, 5)
return bit.lshift(1, 33), bit.rshift(-1, 28), bit.arshift(-256, 4), bit.rol(0x80000001, 1), bit.ror(1, -1), bit.bswap(0x01020304), bit.tobit(2^53), bit.tobit(1/0)
return bit.tohex(255), bit.tohex(-1, -4), bit.tohex(0x1234, 2), bit.tohex(1, 0), bit.tohex(1, 20), pcall(bit.band), pcall(bit.lshift, 1), pcall(bit.bor, 1, {}, {})

-- cjson
return cjson.encode{name = "x", opts = {attempts = 3, delay = 1700000000123}, list = {1, 2.5, true, cjson.null}, empty = {}}
return cjson.encode("\0\1\b\t\n\f\r\"\\/\127\255é"), cjson.encode(nil), cjson.encode(1e15), cjson.encode(-0.1), cjson.encode{[1] = 1, [3] = 3}, cjson.encode{[1.5] = 1, [0] = 2}, cjson.encode{1, a = 2}
for _, v in ipairs{{[20] = 1}, {[10] = 1}, {[true] = 1}, type, {1/0}, 0/0, {[1/0] = 1}, {[2^31] = 1}, {[2^40] = 1}, coroutine.create(function() end)} do try(cjson.encode, v) end try(cjson.encode) try(cjson.encode, 1, 2)
local t = {} t[1] = t return cjson.encode(t)
return cjson.decode(' {"a": [1, 2.5e1, -0, true, false, null], "b": {}, "c": [], "a2": "\\u00e9\\ud83d\\ude00\\n\\/\\u0000"} '), cjson.decode("null") == cjson.null, cjson.decode(12)
for _, s in ipairs{"", " ", "{", "[1,", "[1,]", "{,}", '{"a"}', '{"a":}', '{"a":1,}', '{"a":1]', "{1:2}", "[1 2]", "1 2", "tru", "nul", "nullx", "'a'", '"a', '"a\\', '"\\x"', '"\\u12"', '"\\ud800"', '"\\udc00\\udc00"', '"\\ud800\\u0041"', '"a\nb"', "0x10", "+1", "+", "-", ".5", "-.5", "1.", "1e", "01", "inf", "-inf", "Infinity", "NaN", "nan", "i", "1e999", "a\0", "[1]\0x", '"ab\0"', "]", ":", "\f1"} do show(s, pcall(cjson.decode, s)) end
return pcall(cjson.decode, ("["):rep(1000) .. ("]"):rep(1000)), pcall(cjson.decode, ("["):rep(1001))
local j = cjson.new() j.decode_invalid_numbers(false) for _, s in ipairs{"0x10", "+1", "01", "-01", "inf", "-inf", "nan", "-nan", "0.5", "0", "-"} do show(s, pcall(j.decode, s)) end
local j = cjson.new() show(j.encode_sparse_array()) show(j.encode_sparse_array(true, 3)) show(j.encode{[20] = 1}) show(j.encode_sparse_array("off", 0)) return j.encode{[12] = 1}
local j = cjson.new() show(j.encode_number_precision(3), j.encode(1234.5), j.encode_max_depth(), j.decode_max_depth(2), j.encode_keep_buffer(), j.encode_invalid_numbers("null"), j.encode{0/0}, j.encode_invalid_numbers(true), j.encode{0/0, 1/0, -1/0})
  try(j.encode_number_precision, 15) try(j.encode_max_depth, 0) try(j.encode_keep_buffer, "x") try(j.encode_keep_buffer, 1, 2) try(j.decode, "[[[1]]]") try(j.encode_sparse_array, true, -1)
local j = cjson.new() show(j.decode_array_with_array_mt(), j.decode_array_with_array_mt(true)) return j.encode(j.decode('{"a":[],"b":{}}')), getmetatable(j.decode("[]")) == getmetatable(j.decode("[]"))
return type(cjson.null), tostring(cjson.null), {[cjson.null] = 1}, pcall(function() return cjson.null.x end)

-- cmsgpack
for _, n in ipairs{0, 127, 128, 255, 256, 65535, 65536, 2^32 - 1, 2^32, 2^53, 2^63, 2^64, -1, -32, -33, -128, -129, -32768, -32769, -2^31, -2^31 - 1, -2^63, 0.5, 0.1, 1e300, 1/0, 1700000000123} do show(cmsgpack.pack(n), cmsgpack.unpack(cmsgpack.pack(n))) end
for _, n in ipairs{0, 15, 16, 31, 32, 255, 256, 65535, 65536} do local t, m = {}, {} for i = 1, n do t[i], m[-i] = 1, 1 end show(cmsgpack.pack(("x"):rep(n)):sub(1, 6), cmsgpack.pack(t):sub(1, 6), cmsgpack.pack(m):sub(1, 6)) end
return cmsgpack.pack(nil, true, false, type, cjson.null, {}, {1, nil, 3}, {a = 1, b = {2}}, {[0] = 1}), pcall(cmsgpack.pack)
return cmsgpack.unpack("\149\1\192\3\192\5"), cmsgpack.unpack("\148\192\192\192\1"), cmsgpack.unpack("\147\1\192\3"), cmsgpack.unpack("\222\0\1\161a\203\66\120\188\254\86\135\176\0"), cmsgpack.unpack("\1\2\3")
local t = {} for i = 1, 20 do t["field" .. i] = i end return cmsgpack.unpack(cmsgpack.pack(t)), cjson.decode(cjson.encode(t))
for _, s in ipairs{"", "\193", "\196\1a", "\212\0\0", "\146\1", "\219\255\255\255\255", "\221\255\255\255\255", "\129\192\1", "\207\255\255\255\255\255\255\255\255", "\205\1"} do try(cmsgpack.unpack, s) end
show(cmsgpack.unpack_one("\1\2\3")) show(cmsgpack.unpack_one("\1\2\3", 2)) show(cmsgpack.unpack_limit("\1\2\3", 2)) show(cmsgpack.unpack_limit("\1\2\3", 0, 1)) show(cmsgpack.unpack_limit("\1\2\3", 0)) try(cmsgpack.unpack_one, "\1", 2) try(cmsgpack.unpack_one, "\1", -1) try(cmsgpack.unpack)
return (pcall(cmsgpack.unpack, ("\145"):rep(100000))), (pcall(cmsgpack.unpack, ("\1"):rep(100000)))

-- struct
return struct.pack(">bBhHi3I5lLT", -1, 255, -2, 65535, -3, 2^33, -4, 2^63, 5), struct.pack("<fd", 1.5, 0.1), struct.pack("sc3c0x", "ab", "wxyz", "all"), struct.pack("!4 b i h !2 b d", 1, 2, 3, 4, 5), struct.pack("i16>i16", -1, 1)
show(struct.unpack(">bBhHi3I5l", struct.pack(">bBhHi3I5l", -1, 255, -2, 65535, -3, 2^33, -4))) show(struct.unpack("Bc0s", "\2abcd\0e")) show(struct.unpack("<fd", struct.pack("<fd", 1.5, 0.1))) show(struct.unpack("b", "abc", 3)) show(struct.unpack("!bi", "a...bcde")) show(struct.unpack("L", ("\255"):rep(8)))
return struct.size("bhi"), struct.size("!bhid"), struct.size("c10x"), struct.size(""), struct.size("!2bi8"), struct.size("!bi3")
for _, f in ipairs{"s", "c0", "i33", "!3", "=i", "i99999999999", "i0"} do try(struct.size, f) end
try(struct.pack, "y") try(struct.pack, "i") try(struct.pack, "ii", 1, "x") try(struct.pack, "c3", "a") try(struct.pack, "s") try(struct.unpack, "i", "a") try(struct.unpack, "s", "a") try(struct.unpack, "c0", "a") try(struct.unpack, "b", "a", 0) try(struct.unpack, "b", "a", -1) try(struct.unpack, "b", "a", 3) try(struct.unpack, "bc0", "\255a")

-- redis
return redis.call("set", "k", 0.1 + 0.2), redis.call("get", "k"), redis.call("get", "none"), redis.call("blpop", "none", 0), redis.pcall("incr", "k"), redis.call("del", "k")
for _, n in ipairs{6963200000000001, 7368186391126016, 1e20, 2^53, 2^62, 2^63, -2^63, 1e15, 1e-7, 1/3, 1/0, -1/0, 5e-324, 100} do show(redis.call("echo", n)) end
redis.call("hset", "h", "a", 1, "b", 2) redis.call("sadd", "s", "x") redis.call("zadd", "z", 1.5, "m") for protocol = 2, 3 do redis.setresp(protocol)
  show(redis.call("hgetall", "h"), redis.call("smembers", "s"), redis.call("zrange", "z", 0, -1, "withscores"), redis.call("zscore", "z", "m"), redis.call("mget", "none", "none"), redis.call("get", "none"), redis.call("sismember", "s", "x"), type(redis.call("info", "cluster"))) end
  return redis.call("info", "cluster"), redis.call("del", "h", "s", "z")
return redis.error_reply("NOT FOUND"), redis.error_reply("word"), redis.error_reply("-X y"), redis.error_reply(""), redis.error_reply(1), redis.status_reply("a\nb"), redis.sha1hex("a")
try(redis.call) try(redis.call, "get", {}) try(redis.call, "get", true) try(redis.call, "nope") try(redis.call, "get") try(redis.call, "subscribe", "c") try(redis.call, "eval", "return 1", 0) try(redis.setresp, 4) try(redis.log, 7, "x")
return redis.LOG_DEBUG, redis.LOG_WARNING, redis.REPL_NONE, redis.REPL_AOF, redis.REPL_SLAVE, redis.REPL_REPLICA, redis.REPL_ALL, redis.REDIS_VERSION_NUM, redis.replicate_commands(), redis.acl_check_cmd("get", "k"), _VERSION
for _, m in ipairs{"string", "table", "math", "coroutine", "os", "bit", "struct", "cjson", "redis"} do local names = {} for name in pairs(_G[m]) do names[#names + 1] = name end table.sort(names) show(table.concat(names, " ")) end
