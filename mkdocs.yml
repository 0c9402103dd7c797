site_name: wbench
site_description: Measure how well LLM agents solve and then optimise puzzles
docs_dir: build/pages # docs/make_site.py fills it.

theme:
  font: false
  features: [content.code.copy, navigation.sections, navigation.top]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate

markdown_extensions:
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [core, plugins/adapters]
          options:
            extensions: [docs/make_site.py]
            filters: ["!^_"]
            inherited_members: true
            members_order: [__all__, source]
            group_by_category: false
            show_labels: false
            merge_init_into_class: true
            separate_signature: true
            line_length: 90
            show_if_no_docstring: true
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            docstring_options: { warnings: false }

nav:
  - wbench: index.md
  - Guides:
      - guides/place-a-model.md
      - guides/run-a-study.md
      - guides/coding-agents.md
      - guides/train.md
      - guides/improve-your-saves.md
      - guides/write-a-game.md
      - guides/write-an-agent.md
  - Games:
      - tis100.md
      - spacechem.md
      - sparc.md
      - reaction_lab.md
  - Reference:
      - models.md
      - sweeps.md
      - scoring.md
      - improve.md
      - report.md
      - bridges.md
      - training.md
      - plugins.md
      - agents.md
      - kernels.md
      - run-format.md
      - api.md
  - The project:
      - validation.md
      - performance.md
      - architecture.md
      - contributing.md
