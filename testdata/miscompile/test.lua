-- Uses much of the language and its libraries, and prints the same on every run.

local function sorted_keys(t)
  local keys = {}
  for key in pairs(t) do keys[#keys + 1] = tostring(key) end
  table.sort(keys)
  return table.concat(keys, ",")
end

for _, a in ipairs { 7, -7, 0, 2.5, -0.0, math.maxinteger, math.mininteger, "10", 1e100 } do
  for _, b in ipairs { 3, -2, 0.5, 64 } do
    print(a + b, a - b, a * b, a / b, a // b, a % b, -a, a == b, pcall(function() return a < b, a << b, a & b, a ~ b end))
  end
  print(math.type(a), math.tointeger(a), math.abs(a), math.floor(a), math.fmod(a, 3), math.max(tonumber(a), 1))
end
print(tonumber("0x1p4"), tonumber("z", 36), tonumber(" 12 "), tonumber("1e"), 2 ^ 10, math.ult(1, -1), math.sqrt(2))

local text = "The quick brown fox, 42 times (or [more]) over\tthe lazy dog"
print(#text, text:upper(), text:reverse(), text:sub(-8, -2), text:byte(1, 3), ("ab"):rep(400, "-"):len())
print(text:find("o%a"), text:find("fox", 1, true), text:match("(%d+) (%w+)"), text:match("%b()"), text:match("%f[%w]l.-$"))
print(text:gsub("%w+", { fox = "cat" }), text:gsub("(o)(.)", "%2%1"), text:gsub("[^%l ]", function(c) return c:byte() end))
for position, word in text:gmatch("()(%a+)") do io.write(position, word, " ") end
print(("%5d|%-8s|%.3f|%x|%q|%g|%c|%a"):format(42, "left", math.pi, 255, "a\n\0b", 1e20, 65, 0.5))
print(string.unpack("<i2>I3z s1 d", string.pack("<i2>I3z s1 d", -2, 70000, "zero", "short", 0.25)))
print(utf8.char(72, 228, 8364, 128512), utf8.len("h\u{e4}\u{20ac}"), utf8.codepoint("\u{20ac}"), utf8.offset("\u{e4}b", 2))

local list, map = {}, {}
for i = 1, 500 do list[i], map["key" .. i * 7 % 101], map[i * 1.5] = i * 37 % 499, i, i end
table.sort(list, function(a, b) return a > b end)
table.insert(list, 3, -1)
print(table.remove(list, 1), #list, table.unpack(table.move(list, 1, 5, 2, {}), 2, 6))
print(#sorted_keys(map), select("#", table.unpack(table.pack(1, nil, 3), 1, 3)), rawlen(list), next({}))
for i = 10, 1, -3 do io.write(i, " ") end
for x = 0, 1, 0.25 do io.write(x, " ") end

local vector = {}
vector.__index = function(_, key) return key .. "?" end
vector.__add = function(a, b) return setmetatable({ x = a.x + b.x }, vector) end
vector.__lt = function(a, b) return a.x < b.x end
vector.__eq = function(a, b) return a.x == b.x end
vector.__len = function(a) return a.x end
vector.__call = function(_, ...) return select("#", ...), ... end
vector.__concat = function(a, b) return tostring(a) .. tostring(b) end
vector.__tostring = function(a) return "<" .. a.x .. ">" end
vector.__close = function(a) print("closed", a.x) end
do
  local one <close> = setmetatable({ x = 1 }, vector)
  local two <const> = one + one
  print(two, one < two, one == two, #two, one.missing, one .. two, one(4, 5))
end

local counter = coroutine.wrap(function(step)
  local total = 0
  repeat total = total + step; step = coroutine.yield(total) until not step
  return select(2, pcall(coroutine.yield, "inside"))
end)
print(counter(1), counter(5), counter(), counter("after"))
local failing = coroutine.create(function() error({ code = 7 }) end)
print(select(2, coroutine.resume(failing)).code, coroutine.status(failing), coroutine.close(failing) == true)

for _, source in ipairs {
  "return 1 +", "goto nowhere", "x = 'open", "local t = nil; return t.field", "return {} < 1", "return #5", "undefined()",
  "local n = 0; ::again:: n = n + 1; if n < 5 then goto again elseif n > 9 or not n then n = 0 end return n, [==[long]==]",
  "local a, b = 1, 2; a, b = b, a; while a < 100 do a = a * b + 3; if a % 7 == 0 then break end end return a, b and 0x10",
  "local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end return fib(15)",
  "local function deep(n) return 1 + deep(n + 1) end return deep(0)",
} do
  local chunk, problem = load(source, "=chunk")
  if chunk then print(pcall(load(string.dump(chunk), "=dumped", "b"))) else print(problem) end
end
print(xpcall(string.rep, function(message) return debug.traceback(message, 1):sub(1, 60) end))
print(debug.getinfo(1, "l").currentline, debug.getlocal(1, 1), (debug.getupvalue(sorted_keys, 1)))

for _, mode in ipairs { "generational", "incremental" } do
  collectgarbage(mode)
  local weak, finalized = setmetatable({}, { __mode = "k" }), 0
  for i = 1, 3000 do weak[setmetatable({}, { __gc = function() finalized = finalized + 1 end })] = { tostring(i) } end
  collectgarbage()
  collectgarbage()
  print(finalized, next(weak))
end

local file = io.tmpfile()
file:write("12 3.5\nsecond line\n", 99)
file:seek("set")
print(file:read("n", "n", "l", "L", 1, "a"))
print(file:close(), os.date("!%Y-%m-%d", 86400 * 365))
