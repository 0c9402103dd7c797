# The quick part of .ci/run, with the tools of the active environment's extra dev.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: ruff check --fix --force-exclude
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: ruff format --force-exclude
        language: system
        types_or: [python, markdown]
      - id: import-contracts
        name: import contracts
        entry: lint-imports
        language: system
        files: ^(core/|plugins/|pyproject\.toml$)
        pass_filenames: false
