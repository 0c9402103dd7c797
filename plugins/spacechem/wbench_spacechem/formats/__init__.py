"""The community's files: level codes, exports, saves and the archive's tables."""
