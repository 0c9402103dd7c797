"""Puzzles, sheets and campaigns, as plain records."""
