"""Runs and sweeps: their configuration, their folders, and the runner that fills them."""
