"""Pictures of reactors, maps and molecules."""
