"""Moved to `levels`."""

from wbench_spacechem.formats.levels import parse_molecule, write_molecule

__all__ = ["parse_molecule", "write_molecule"]
