"""Boards, lines and step play, as plain records."""
