"""The search's inner loop: edit, run, and accept or reject."""
