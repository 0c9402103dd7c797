"""The puzzles' test generators, which are no part of the machine."""
