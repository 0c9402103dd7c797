"""`wbench improve`: a game's search over many puzzles, within a budget, written as a run."""
