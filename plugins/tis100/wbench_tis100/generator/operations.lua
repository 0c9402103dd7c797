-- The inputs of testgen/graphs.py, draw for draw, and what the operations of model/operations.py build on.
-- A spec gets those of these paragraphs that it uses.

local function append(values, value)
  values[#values + 1] = value
end

local function draw_value(low, high, before, beside)
  local drawn = math.random(0, 32 * (high - low + 1) - 1)
  local special = ({low, high, 0, before, beside})[drawn % 32 + 1]
  if special and low <= special and special <= high then return special end
  return low + math.floor(drawn / 32)
end

local function draw_values(low, high, count, other)
  local values = {}
  for i = 1, count do values[i] = draw_value(low, high, values[i - 1] or 0, other[i] or 0) end
  return values
end

local function append_sequence(values, sequence)
  for _, value in ipairs(sequence) do append(values, value) end
  append(values, 0)
end

local function split_sequences(values)
  local all, current = {}, {}
  for _, value in ipairs(values) do
    if value == 0 then append(all, current); current = {} else append(current, value) end
  end
  return all
end

local function map(values, rule) -- A rule gets a value, its position and the result before. It may give nil.
  local results = {}
  for i, value in ipairs(values) do append(results, rule(value, i, results[#results] or 0)) end
  return results
end

local function map_sequences(values, rule)
  local results = {}
  for i, sequence in ipairs(split_sequences(values)) do append_sequence(results, rule(sequence, i)) end
  return results
end

local function fold_sequences(values, rule)
  return map(split_sequences(values), function(sequence)
    local result = sequence[1] or 0
    for i = 2, #sequence do result = rule(result, sequence[i]) end
    return result
  end)
end

local function flag(holds)
  return holds and 1 or 0
end

local function numbers(low, high, count)
  return draw_values(low, high, count, {})
end

local function matching(a, low, high)
  return draw_values(low, high, #a, a)
end

local function matching_sequences(a, low, high)
  return draw_values(low, high, #split_sequences(a), {})
end

local function sequences(low, high, shortest, longest)
  local values = {}
  while #values + shortest < 39 do
    local count = math.random(shortest, math.min(longest, 38 - #values))
    append_sequence(values, draw_values(low, high, count, {}))
  end
  return values
end

local function entries(low, high, size)
  local values = draw_values(low, high, size, {})
  append(values, 0)
  return values
end

local function ordered_pairs(a, b)
  local values = {}
  for i, x in ipairs(a) do append_sequence(values, {math.min(x, b[i]), math.max(x, b[i])}) end
  return values
end
