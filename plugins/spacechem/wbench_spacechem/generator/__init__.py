"""Fresh research levels, each with witnesses: solutions that prove it can be solved."""
