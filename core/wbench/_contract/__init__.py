"""What games, formats and scorers are made of. Imports nothing else from wbench."""
