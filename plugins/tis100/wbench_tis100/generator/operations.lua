-- The operations of testgen/graphs.py, draw for draw. A spec gets those of these paragraphs that it uses.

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

local function offset(a, k)
  return map(a, function(x) return x + k end)
end

local function negate(a)
  return map(a, function(x) return 0 - x end)
end

local function subtract_from(a, k)
  return map(a, function(x) return k - x end)
end

local function scale(a, k)
  return map(a, function(x) return k * x end)
end

local function magnitude(a)
  return map(a, function(x) return math.abs(x) end)
end

local function quotient(a, k)
  return map(a, function(x) return math.floor(x / k) end)
end

local function remainder(a, k)
  return map(a, function(x) return x % k end)
end

local function sum(a, b)
  return map(a, function(x, i) return x + b[i] end)
end

local function difference(a, b)
  return map(a, function(x, i) return x - b[i] end)
end

local function product(a, b)
  return map(a, function(x, i) return x * b[i] end)
end

local function above(a, k)
  return map(a, function(x) return flag(x > k) end)
end

local function below(a, k)
  return map(a, function(x) return flag(x < k) end)
end

local function equals(a, k)
  return map(a, function(x) return flag(x == k) end)
end

local function between(a, k, m)
  return map(a, function(x) return flag(k <= x and x <= m) end)
end

local function sign(a)
  return map(a, function(x) return flag(x > 0) - flag(x < 0) end)
end

local function at_least(a, k)
  return map(a, function(x) return math.max(x, k) end)
end

local function at_most(a, k)
  return map(a, function(x) return math.min(x, k) end)
end

local function greater(a, b)
  return map(a, function(x, i) return flag(x > b[i]) end)
end

local function same(a, b)
  return map(a, function(x, i) return flag(x == b[i]) end)
end

local function maximum(a, b)
  return map(a, function(x, i) return math.max(x, b[i]) end)
end

local function minimum(a, b)
  return map(a, function(x, i) return math.min(x, b[i]) end)
end

local function gate(a, b)
  return map(a, function(x, i) return x == 1 and b[i] or 0 end)
end

local function choose(a, b, c)
  return map(a, function(x, i) return x == 1 and b[i] or c[i] end)
end

local function previous(a)
  return map(a, function(_, i) return a[i - 1] or 0 end)
end

local function change(a)
  return map(a, function(x, i) return x - (a[i - 1] or 0) end)
end

local function running_sum(a)
  return map(a, function(x, _, before) return before + x end)
end

local function window(a, size)
  return map(a, function(x, i) return x + (a[i - 1] or 0) + (size == 3 and a[i - 2] or 0) end)
end

local function edge(a)
  return map(a, function(x, i) return flag(x == 1 and a[i - 1] ~= 1) end)
end

local function streak(a)
  return map(a, function(x, _, before) return x * (before + 1) end)
end

local function hold(a, b)
  return map(a, function(x, i, before) return x == 1 and b[i] or before end)
end

local function reverse_groups(a, size)
  return map(a, function(_, i) return a[i + size - 1 - 2 * ((i - 1) % size)] end)
end

local function lookup(a, b)
  return map(a, function(x) return b[x + 1] end)
end

local function keep_above(a, k)
  return map(a, function(x) return x > k and x or nil end)
end

local function keep_flagged(a, b)
  return map(a, function(x, i) return x == 1 and b[i] or nil end)
end

local function drop_repeats(a)
  return map(a, function(x, i) return x ~= a[i - 1] and x or nil end)
end

local function total(a)
  return fold_sequences(a, function(before, x) return before + x end)
end

local function length(a)
  return map(split_sequences(a), function(sequence) return #sequence end)
end

local function largest(a)
  return fold_sequences(a, math.max)
end

local function smallest(a)
  return fold_sequences(a, math.min)
end

local function first(a)
  return fold_sequences(a, function(before) return before end)
end

local function last(a)
  return fold_sequences(a, function(_, x) return x end)
end

local function each_above(a, k)
  return map_sequences(a, function(sequence) return keep_above(sequence, k) end)
end

local function each_offset(a, k)
  return map_sequences(a, function(sequence) return offset(sequence, k) end)
end

local function each_at_most(a, k)
  return map_sequences(a, function(sequence) return at_most(sequence, k) end)
end

local function subtotals(a)
  return map_sequences(a, running_sum)
end

local function take(a, b)
  return map_sequences(a, function(sequence, n)
    return map(sequence, function(x, i) return i <= b[n] and x or nil end)
  end)
end

local function reverse(a)
  return map_sequences(a, function(sequence) return reverse_groups(sequence, #sequence) end)
end

local function ordered_pair(a, b)
  local values = {}
  for i, x in ipairs(a) do append_sequence(values, {math.min(x, b[i]), math.max(x, b[i])}) end
  return values
end
