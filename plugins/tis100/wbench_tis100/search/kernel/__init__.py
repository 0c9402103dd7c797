"""The loop of the search, in numba: draw a mutant, run it, and keep it if it is better."""
