"""One agent on one puzzle: the state machine, its log, and the agent's seat at it."""
