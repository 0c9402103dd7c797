"""Plain records and their rules: molecules, levels, solutions, and what is legal."""
