"""Moved to `files`."""

from wbench_spacechem.formats.files import legal_factory, read_legal

__all__ = ["legal_factory", "read_legal"]
