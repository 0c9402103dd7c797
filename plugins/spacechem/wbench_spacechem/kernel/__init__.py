"""The compiled simulator. `state` describes its arrays; `factory` and `trials` are its entry points."""
