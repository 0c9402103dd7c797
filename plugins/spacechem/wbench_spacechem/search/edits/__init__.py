"""Random edits of a design. Each changes the editor's draft, and says whether it could."""
