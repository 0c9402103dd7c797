"""The session, and what an agent is shown."""
