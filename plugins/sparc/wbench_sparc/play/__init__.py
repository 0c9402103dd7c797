"""Sessions, and what an agent is shown."""
