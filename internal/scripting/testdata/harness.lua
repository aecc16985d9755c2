-- Runs the chunk in ARGV[1], and returns all that can be seen of what it did: every digit of its numbers,
-- the order and the length of its tables, and its errors. The chunk has two functions of ours: show, which
-- adds its arguments to the output, and try, which shows what a call gives.
collectgarbage('stop') -- in Redis, where a deleted key comes back depends on whether the collector has run

local lines, seen = {}, {}

local function describe(v, depth)
  local kind = type(v)
  if kind == 'string' then
    return '"' .. v:gsub('[%c"\\\128-\255]', function(c) return '\\' .. c:byte() end):gsub('0x%x%x%x%x%x%x+', 'ADDRESS') .. '"'
  elseif kind == 'number' then
    return v ~= v and 'nan' or string.format('%.17g', v)
  elseif kind == 'table' and depth < 4 and v ~= _G and not seen[v] then
    seen[v] = true
    local pairsOf = {}
    for key, value in next, v do
      pairsOf[#pairsOf + 1] = describe(key, depth + 1) .. '=' .. describe(value, depth + 1)
    end
    return '#' .. #v .. '{' .. table.concat(pairsOf, ' ') .. '}'
  end
  return kind == 'boolean' and tostring(v) or kind
end

local function show(...)
  local values, words = {...}, {}
  seen = {}
  for i = 1, select('#', ...) do words[i] = describe(values[i], 0) end
  lines[#lines + 1] = table.concat(words, ', ')
end

local function try(...) show(pcall(...)) end

local chunk, problem = loadstring('local show, try = ... ' .. ARGV[1], '=chunk')
if not chunk then return 'syntax: ' .. describe(problem, 0) end
try(chunk, show, try)
return table.concat(lines, '\n')
