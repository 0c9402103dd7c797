"""Agents that need no model, and their optimisers."""
