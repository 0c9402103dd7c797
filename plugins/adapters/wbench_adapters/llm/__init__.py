"""The agent `llm`. Only `agent` and `endpoint` are imported before a model is to be used."""
