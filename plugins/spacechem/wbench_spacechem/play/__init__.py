"""An episode: the tools, and the text that an agent reads."""
