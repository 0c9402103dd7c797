"""A run on disk: its files, its manifest, and reading what older releases stored."""
