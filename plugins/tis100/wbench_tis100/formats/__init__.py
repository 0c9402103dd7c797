"""The community's files: saves, and the language in them."""
