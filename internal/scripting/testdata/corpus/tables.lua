-- Order and length.
return {name = 1, data = 2, opts = 3, delay = 4, timestamp = 5, priority = 6}
return {1, 2, nil, 4}, {nil, nil, 3}, {1, nil}, {nil}, {n = 1, nil, 2}, {[1] = 1, [2] = 2, [4] = 4}, {[1] = "a", "b"}, {"a", [1] = "b"}
return {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, nil, 18, nil, nil, 21}, {1, nil, nil, nil, nil, nil, nil, nil, nil, nil, nil, nil, nil, nil, nil, nil, 17}
return {[1.5] = 1, [-1] = 2, [0] = 3, [true] = 4, [false] = 5, [2^53] = 6, [1e100] = 7, [1/0] = 8}
local t = {} t[1e7] = 1 t[2^31] = 2 t[2^26] = 3 return t
local t = {} for i = 10, 1, -1 do t[i] = i show(#t) end return t
local t = {} for i = 1, 100 do t["key" .. i] = i end for i = 1, 100, 3 do t["key" .. i] = nil end for i = 1, 50 do t[i * 7] = i end return t
local t = {a = 1, b = 2, c = 3, 1, 2} for k in pairs(t) do t[k] = nil end return t, next(t)
local t = {1, 2, 3, 4} for i = 3, 31 do t[2^i] = 1 end return #t
local t = {[-0] = 1} local zero = 0 return t[zero], t[-zero]
return next({}, 1)
return next({a = 1}, "b")
return next({10, 20}, 1), next({10}, 1), next({}), next({[2] = 1}, nil)
for i, v in ipairs{1, 2, nil, 4} do show(i, v) end for i, v in ipairs(setmetatable({}, {__index = function() return 1 end})) do show(i) end

-- The library.
local t = {1, 2, 3} t[#t] = nil table.sort(t) return table.remove(t), t
local t = {3, 1, 2} table.sort(t, nil) return t
local t = {} for i = 1, 60 do t[i] = {i % 4, i} end table.sort(t, function(a, b) return a[1] < b[1] end) for i, v in ipairs(t) do t[i] = v[2] end return t
local t = {5, 3, 8, 1, 9, 2, 7} try(table.sort, t, function(a, b) return true end) return t
local t = {1, 1, 1, 1, 1} try(table.sort, t, function(a, b) return a <= b end) return t
try(table.sort, {1, "a", 2}) try(table.sort, {}, 1) try(table.sort) try(table.sort, {{}, {}})
local t = {"b", "a", "B", "", "ab", "\255"} table.sort(t) return t
return table.concat({1}), table.concat({}), table.concat({1, 2.5, "x"}, ", "), table.concat({1, 2, 3}, 0, 2), table.concat({1, 2}, "-", 3), table.concat({[0] = "z", "a"}, "", 0, 1)
return table.concat({1, {}, 3})
return table.concat({1}, "", 1, 2)
local t = {} for i = 1, 3000 do t[i] = i end return #table.concat(t, ",")
local t = {1, 2, 3} table.insert(t, 4) table.insert(t, 1, 0) table.insert(t, 9, 9) table.insert(t, -1, "m") table.insert(t, "2", "s") table.insert(t, nil) return t
try(table.insert, {}) try(table.insert, {}, 1, 2, 3) try(table.insert, {}, "x", 1) try(table.insert, nil, 1)
local t = {1, 2, 3, 4} return table.remove(t, 1), table.remove(t, 9), table.remove(t, 0), table.remove(t), t, table.remove({})
return table.getn{1, 2}, table.maxn{1, [7.5] = 1, x = 2, [-3] = 1}, table.maxn{}
return table.foreach({a = 1, b = 2}, show), table.foreachi({5, 6}, function(i, v) show(i, v) return v == 5 and "stop" or nil end)
