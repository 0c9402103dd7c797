"""Finding, reading, verifying and replaying solution files."""
