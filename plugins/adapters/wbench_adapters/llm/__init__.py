"""The agent `llm`. Only `agent` and `prompts` are imported before a model is to be used."""
