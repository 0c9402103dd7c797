"""The HTML page: its figures, packs, templates, scripts and styles."""
