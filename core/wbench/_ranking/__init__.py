"""Leaderboards, comparisons and files of points."""
