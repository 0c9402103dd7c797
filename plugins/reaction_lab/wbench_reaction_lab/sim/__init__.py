"""Instances, readings and verification, around the kernel."""
