"""A local search for better programs. `search.py` is its face, and `kernel/` its loop."""
