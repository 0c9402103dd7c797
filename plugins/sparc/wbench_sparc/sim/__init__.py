"""Verifying and solving, around the kernel."""
