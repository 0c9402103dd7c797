"""Help for those who write plugins: scaffolds and the conformance check."""
