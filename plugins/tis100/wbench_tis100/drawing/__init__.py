"""Pictures for people, as SVG."""
