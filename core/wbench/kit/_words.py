"""Wording for tools and messages."""


def plural(count: int, noun: str, many: str | None = None) -> str:
    """A count with its noun: `1 node`, `1,200 nodes`. `many` is the plural where adding an s is wrong."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {many or noun + 's'}"
