"""Fresh puzzles: a graph of operations, and from it the statement, the witnesses and a Lua spec."""
