// The Lua that makes a new state into a script's world. It is given the host's functions, and returns the function
// that runs a script, then the values of `MARKS`.

export const HOST_FUNCTIONS = [
  'framed',
  'noted',
  'box',
  'unbox',
  'line',
  'start',
  'await',
  'encode',
  'decode',
  'print',
  'result',
  'fail',
] as const

export const PRELUDE = String.raw`
local ${HOST_FUNCTIONS.map((name) => `host_${name}`).join(', ')} = ...
local G, error, load, rawequal, rawget, select, setmetatable, tonumber, tostring, type, xpcall =
  _G, error, load, rawequal, rawget, select, setmetatable, tonumber, tostring, type, xpcall
local concat, gmatch, randomseed, getmetatable = table.concat, string.gmatch, math.randomseed, getmetatable

local function raise(message, fallback_line)
  local line = host_line() or fallback_line
  error(line and "script:" .. line .. ": " .. message or message, 0)
end

G.dofile, G.loadfile, string.dump = nil, nil, nil

for name in gmatch("find gmatch gsub match", "%a+") do string[name] = host_noted(string[name]) end

-- JavaScript's "x = await f()" is two statements in Lua, which would leave x nil without a word.
setmetatable(G, {
  __index = function(_, name)
    if name == "await" then raise("await follows the call, as in server.tool({ key = value }):await()") end
  end,
})

function G.load(chunk, name, _, ...)
  return load(chunk, name, "t", ...)
end

-- A finalizer could run after its script has ended.
function G.setmetatable(...)
  local _, meta = ...
  if type(meta) == "table" and rawget(meta, "__gc") ~= nil then raise("__gc is not available in a script") end
  return setmetatable(...)
end

function G.print(...)
  local parts = { ... }
  for index = 1, select("#", ...) do parts[index] = tostring(parts[index]) end
  host_print(concat(parts, "\t"))
end
G.warn = G.print

local null = host_box({ __name = "null", __metatable = "null", __tostring = function() return "null" end })
local Array, ToolResult = {}, {}

-- The host sets these two unchecked, so a script must not get to put __gc in them.
function G.getmetatable(...)
  local meta = getmetatable(...)
  if rawequal(meta, Array) or rawequal(meta, ToolResult) then return nil end
  return meta
end

local function float(value)
  return getmetatable(value) == "huge number" and tonumber(host_unbox(value)) or value
end
local HugeNumber = {
  __name = "huge number",
  __metatable = "huge number",
  __tostring = host_unbox,
  __concat = function(a, b) return tostring(a) .. tostring(b) end,
  __eq = function(a, b) return host_unbox(a) == host_unbox(b) end,
  __unm = function(a) return -float(a) end,
  ${Object.entries({
    add: '+',
    sub: '-',
    mul: '*',
    div: '/',
    idiv: '//',
    mod: '%',
    pow: '^',
    lt: '<',
    le: '<=',
  })
    .map(([name, sign]) => `__${name} = function(a, b) return float(a) ${sign} float(b) end,`)
    .join('\n')}
}

local await = host_framed(function(promise)
  if getmetatable(promise) ~= "promise" then raise("write :await() with a colon") end
  local call = host_unbox(promise)
  if call.succeeded == nil then call.succeeded, call.value = host_await(call.id) end
  if not call.succeeded then raise(call.name .. " failed: " .. call.value) end
  return call.value
end)

local function unawaited(a, b)
  local call = host_unbox(getmetatable(a) == "promise" and a or b)
  raise(call.name .. "(…) gives a promise; add :await() to the call to get its value", call.line)
end

local Promise = {
  __name = "promise",
  __metatable = "promise",
  __index = function(promise, key) return key == "await" and await or unawaited(promise) end,
  __newindex = unawaited,
  __pairs = unawaited,
  __len = unawaited,
  __concat = unawaited,
  __tostring = function(promise) return "promise of " .. host_unbox(promise).name .. " (add :await())" end,
}

local function tool_of(server, server_name, tool_name)
  local name = server_name .. "." .. tool_name
  return host_framed(function(arguments, extra)
    if rawequal(arguments, server) then
      raise("write " .. name .. "(…) with a dot, not a colon")
    elseif getmetatable(arguments) == "promise" then
      unawaited(arguments)
    elseif arguments ~= nil and type(arguments) ~= "table" or extra ~= nil then
      local given = extra ~= nil and "several values" or rawequal(arguments, null) and "null" or "a " .. type(arguments)
      raise(name .. " takes one table of named arguments, as in " .. name .. "({ key = value }), not " .. given)
    end
    local id = host_start(server_name, tool_name, arguments or {})
    return host_box(Promise, { name = name, id = id, line = host_line() })
  end)
end

local function server_of(name)
  return setmetatable({}, {
    __index = function(server, key)
      if type(key) == "string" then return tool_of(server, name, key) end
    end,
    __pairs = function() raise("a script cannot list the tools of " .. name .. "; use list-server-tools") end,
  })
end

G.null = null
G.json = {
  encode = host_encode,
  decode = host_decode,
  array = host_framed(function(items)
    if getmetatable(items) == "promise" then unawaited(items) end
    if items ~= nil and type(items) ~= "table" then raise("json.array takes a table, not a " .. type(items)) end
    return setmetatable(items or {}, Array)
  end),
}

local has_result = false
local result = host_framed(function(value, extra)
  if extra ~= nil then raise("result takes one value; put several in a table, or keep the first with (parentheses)") end
  host_result(value)
  has_result = true
end)
G.result = result

local function describe(problem)
  local meta = getmetatable(problem)
  if type(problem) ~= "table" or type(meta) == "table" and meta.__tostring then return tostring(problem) end
  local is_json, text = xpcall(host_encode, tostring, problem)
  return is_json and text or "an error with a table that is not JSON"
end

local function run(source, servers, seed)
  randomseed(seed)
  for name in gmatch(servers, "%S+") do G[name] = server_of(name) end
  local script, mistake = load(source, "=script", "t")
  if not script then return host_fail(mistake) end
  local line
  local succeeded, problem = xpcall(function()
    local returned = script()
    if has_result then return end
    if getmetatable(returned) == "promise" then unawaited(returned) end
    if returned ~= nil then return host_result(returned) end
    if not rawequal(rawget(G, "result"), result) then
      error("result was assigned to, but it is a function: write result(value), not result = value", 0)
    end
  end, function(problem)
    line = host_line()
    return problem
  end)
  if not succeeded then
    local _, message = xpcall(describe, function() return "an error that cannot be shown" end, problem)
    host_fail(message, line)
  end
end

return run, null, Array, ToolResult, HugeNumber, Promise
`
