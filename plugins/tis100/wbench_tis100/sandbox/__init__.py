"""Lua specs and the reference engine. Both may hang or abort, so they run in child processes."""
