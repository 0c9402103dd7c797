-- Returns a function that loads a puzzle spec among the globals that the game allows, and checks its answers.

local MAX_VALUE, MAX_COLOUR, PIXELS = 999, 4, 540
local MAX_STREAM_LENGTH, MAX_GRID_SIDE, MAX_TEXT_LENGTH, MAX_DESCRIPTION_LINES = 1000, 10, 1000, 50
local TILES = { TILE_COMPUTE = "C", TILE_MEMORY = "S", TILE_DAMAGED = "X", TILE_JOURNAL = "X" }
local STREAMS = { STREAM_INPUT = "inputs", STREAM_OUTPUT = "outputs", STREAM_IMAGE = "images" }
local floor, modf, format, concat = math.floor, math.modf, string.format, table.concat

local function fail(...)
  error(format(...), 0)
end

-- The subtractive generator of testgen/subtractive.py.
local MODULUS = 2 ^ 31 - 1
local terms, newest = {}, 0

-- Computes the terms up to `last`, in a ring. Subtraction wraps at 32 bits before it is made positive.
local function advance(last)
  local terms = terms
  for n = newest + 1, last do
    local term = terms[(n - 55) % 64 + 1] - terms[(n - 24) % 64 + 1]
    if term < -2 ^ 31 then term = term + 2 ^ 32 elseif term >= 2 ^ 31 then term = term - 2 ^ 32 end
    terms[n % 64 + 1] = term < 0 and term + MODULUS or term
  end
  newest = last
end

local function reseed(seed)
  local older, newer = 161803398 - math.min(seed, 2 ^ 32 - seed, MODULUS), 1
  terms[56], terms[22] = older, newer
  for k = 2, 54 do
    local term = (older - newer + 2 ^ 31) % 2 ^ 32 - 2 ^ 31
    older, newer = newer, term < 0 and term + MODULUS or term
    terms[21 * k % 55 + 1] = newer
  end
  newest = 55
  advance(275)
end

local function real()
  advance(newest + 1)
  local slot = newest % 64 + 1
  if terms[slot] == MODULUS then terms[slot] = MODULUS - 1 end
  return terms[slot] * (1 / MODULUS)
end

local function random(low, high)
  if low == nil then return real() end
  if high == nil then low, high = 1, low end
  low, high = modf(low), (modf(high))
  if low > high then low, high = high, low end
  return low == high and low or low + floor(real() * (high - low + 1))
end

local function copy(library)
  local copied = {}
  for name, member in pairs(library) do copied[name] = member end
  return copied
end

local function globals()
  string.dump = nil
  local function ignore() return 0 end
  local env = {
    assert = assert, error = error, ipairs = ipairs, next = next, pairs = pairs, select = select,
    tonumber = tonumber, tostring = tostring, type = type, pack = table.pack, unpack = table.unpack,
    print = ignore, collectgarbage = ignore, _VERSION = _VERSION,
    bit32 = copy(bit32), math = copy(math), string = copy(string), table = copy(table),
  }
  env._G = env
  env.math.random = random
  env.math.randomseed = function() error("a spec must not call math.randomseed", 2) end
  for name in pairs(TILES) do env[name] = name end
  for name in pairs(STREAMS) do env[name] = name end
  return env
end

local function expect(value, kind, what)
  if type(value) ~= kind then fail("%s must be a %s, not %s", what, kind, type(value)) end
  return value
end

local function text(value, what)
  if #expect(value, "string", what) > MAX_TEXT_LENGTH then
    fail("%s is longer than the limit of %d characters", what, MAX_TEXT_LENGTH)
  end
  return value
end

local function call(env, name)
  local ok, result = pcall(expect(env[name], "function", name))
  if not ok then error(type(result) == "string" and result or name .. " raised an error", 0) end
  return result
end

local function read_description(env)
  local lines = {}
  for i, line in ipairs(expect(call(env, "get_description"), "table", "the result of get_description")) do
    if i > MAX_DESCRIPTION_LINES then fail("the description is past the limit of %d lines", MAX_DESCRIPTION_LINES) end
    lines[i] = text(line, "a line of the description")
  end
  return lines
end

local function read_layout(env)
  local grid
  if env.get_layout_ext then
    grid = expect(call(env, "get_layout_ext"), "table", "the result of get_layout_ext")
  else
    local tiles = expect(call(env, "get_layout"), "table", "the result of get_layout")
    if #tiles ~= 12 then fail("get_layout must return 12 tiles, not %d", #tiles) end
    grid = { { table.unpack(tiles, 1, 4) }, { table.unpack(tiles, 5, 8) }, { table.unpack(tiles, 9, 12) } }
  end
  local rows = {}
  for y = 1, math.max(#grid, 1) do
    local width, letters = #expect(grid[y], "table", "a row of the layout"), {}
    if width == 0 or width ~= #grid[1] then fail("the layout's rows must be equally long, and not empty") end
    if y > MAX_GRID_SIDE or width > MAX_GRID_SIDE then fail("the layout is past the limit of %d tiles a side", MAX_GRID_SIDE) end
    for x = 1, width do
      letters[x] = TILES[grid[y][x]] or fail("tile %d of row %d is no TILE_ constant", x, y)
    end
    rows[y] = concat(letters)
  end
  return rows
end

-- Tests leave as little-endian 16-bit values, with END after each stream.
local END, PACKED = string.char(0, 128), {}
for value = -MAX_VALUE, MAX_VALUE do PACKED[value] = string.char(value % 256, floor(value / 256) % 256) end

local function read_values(values, is_image, name)
  local count, numbers = #expect(values, "table", "the values of stream " .. name), {}
  if is_image and count ~= PIXELS then fail("the image %s must have %d pixels, not %d", name, PIXELS, count) end
  if count > MAX_STREAM_LENGTH then fail("stream %s is past the limit of %d values", name, MAX_STREAM_LENGTH) end
  for i = 1, count do
    local value = values[i]
    if not PACKED[value] then
      if type(value) ~= "number" or value ~= value then fail("value %d of stream %s is no number", i, name) end
      value = value < -MAX_VALUE and -MAX_VALUE or value > MAX_VALUE and MAX_VALUE or modf(value)
    end
    numbers[i] = PACKED[is_image and (value < 0 or value > MAX_COLOUR) and 0 or value]
  end
  return concat(numbers) .. END
end

-- Each stream as "kind column name", and the packed test. Inputs come first, and each group by column.
local function read_streams(env, width)
  local places, headings, values = {}, {}, {}
  for _, stream in ipairs(expect(call(env, "get_streams"), "table", "the result of get_streams")) do
    local kind = STREAMS[expect(stream, "table", "a stream")[1]] or fail("a stream must start with a STREAM_ constant")
    local name, column = text(stream[2], "a stream's name"), stream[3]
    if type(column) ~= "number" or column % 1 ~= 0 or column < 0 or column >= width then
      fail("the column of stream %s must be from 0 to %d", name, width - 1)
    end
    local place = kind == "inputs" and column or width + column
    if places[place] then fail("stream %s shares column %d with another", name, column) end
    places[place] = { format("%s %d ", kind, column), name, read_values(stream[4], kind == "images", name) }
  end
  local shape = ""
  for place = 0, 2 * width - 1 do
    local stream = places[place]
    if stream then
      shape = shape .. stream[1]
      headings[#headings + 1], values[#values + 1] = stream[1] .. stream[2], stream[3]
    end
  end
  return headings, shape, concat(values)
end

return function(source)
  local env = globals()
  local chunk, problem = load(source, "=spec", "t", env)
  if not chunk then error(problem, 0) end
  reseed(0)
  call({ ["the spec"] = chunk }, "the spec")
  local layout = read_layout(env)
  local streams, shape = read_streams(env, #layout[1])
  if not (shape:find("outputs") or shape:find("images")) then fail("it has no output stream") end
  return {
    name = text(call(env, "get_name"), "the result of get_name"),
    description = read_description(env),
    layout = layout,
    streams = streams,
    draw_test = function(seed)
      reseed(seed)
      local _, drawn_shape, test = read_streams(env, #layout[1])
      if drawn_shape ~= shape then fail("its streams' kinds and columns change from test to test") end
      return test
    end,
  }
end
