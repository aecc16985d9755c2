-- Shaped like the script with which BullMQ adds a job: many local functions, of which a few run.
local rcall = redis.call
local args = {"bull:q:", "", "job", 1700000000123}
local function addDelayMarkerIfNeeded(markerKey, delayedKey) local r = rcall("ZRANGE", delayedKey, 0, 0, "WITHSCORES") if #r > 0 then rcall("ZADD", markerKey, r[2], "1") end end
local function addBaseMarkerIfNeeded(markerKey, paused) if not paused then rcall("ZADD", markerKey, 0, "0") end end
local function addJobInTargetList(target, markerKey, cmd, paused, id) rcall(cmd, target, id) addBaseMarkerIfNeeded(markerKey, paused) end
local function getOrSetMaxEvents(metaKey) local m = rcall("HGET", metaKey, "opts.maxLenEvents") if not m then m = 10000 end return m end
local function getTargetQueueList(meta, active, wait, paused) local a = rcall("HMGET", meta, "paused", "concurrency") if a and a[1] then return paused, true end return wait, false end
local function batches(n, size) local i = 0 return function() local from = i * size + 1 i = i + 1 if from <= n then return from, math.min(from + size - 1, n) end end end
local function getPriorityScore(p, k) return p * 0x100000000 + rcall("INCR", k) % 0x100000000 end
local function addJobWithPriority(m, z, p, id, k, paused) rcall("ZADD", z, getPriorityScore(p, k), id) addBaseMarkerIfNeeded(m, paused) end
local function getJobIdFromKey(k) return string.match(k, ".*:(.*)") end
local function getJobKeyPrefix(k, id) return string.sub(k, 0, #k - #id) end
local function removeJobKeys(k) return rcall("DEL", k, k .. ':logs', k .. ':dependencies', k .. ':processed') end
local function removeJob(id, base) removeJobKeys(base .. id) end
local function removeJobsByMaxCount(n, set, prefix) for i, id in ipairs(rcall("ZREVRANGE", set, n, -1)) do removeJob(id, prefix) end end
local function promote(d, m, t, z, k) for from, to in batches(0, 7000) do addJobWithPriority(m, z, 0, from, k, false) end addDelayMarkerIfNeeded(m, d) end
local function storeJob(events, key, id, name, data, opts, ts)
  local optional = {}
  if opts.parent then table.insert(optional, "parentKey") table.insert(optional, opts.parent) end
  table.insert(optional, "rjk") table.insert(optional, "x")
  rcall("HMSET", key, "name", name, "data", data, "timestamp", ts, "delay", opts['delay'] or 0, "priority", opts['priority'] or 0, unpack(optional))
  rcall("XADD", events, "*", "event", "added", "jobId", id, "name", name)
end
local opts = {attempts = 3, keepJobs = {count = 10}, token = "abc", lockDuration = 30000}
local max = getOrSetMaxEvents(args[1] .. "meta")
local id = 12345 .. ""
local key = args[1] .. id
storeJob(args[1] .. "events", key, id, args[3], "{}", opts, args[4])
local target, paused = getTargetQueueList(args[1] .. "meta", "a", args[1] .. "wait", "p")
addJobInTargetList(target, args[1] .. "marker", "LPUSH", paused, id)
rcall("XADD", args[1] .. "events", "MAXLEN", "~", max, "*", "event", "waiting", "jobId", id)
return getJobKeyPrefix(key, getJobIdFromKey(key)) .. id
