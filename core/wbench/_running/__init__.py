"""Planning, starting, playing and resuming runs, and searching."""
