"""Keyed choices, which stay the same under every version of Python and NumPy."""

import hashlib
from collections.abc import Sequence
from typing import TypeVar

SEED_BITS = 63

_Item = TypeVar("_Item")


def derive(*parts: int | str) -> int:
    """A seed that tells nothing about its parts."""
    return int.from_bytes(hashlib.sha256(ascii(parts).encode()).digest()[:8]) >> (64 - SEED_BITS)


def shuffled(items: Sequence[_Item], *key: int | str) -> list[_Item]:
    return [items[index] for index in sorted(range(len(items)), key=lambda index: derive(*key, index))]
