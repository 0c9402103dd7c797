"""Puzzles, programs, seeds and the machine's constants, as plain records."""
