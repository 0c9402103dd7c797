"""A puzzle's data in little memory, for suites of very many."""

import functools
import json
import zlib
from collections.abc import Iterator, Mapping
from typing import Any


class PackedData(Mapping[str, Any]):
    """Read-only JSON values that are kept compressed. As objects they take some twenty times the room."""

    __slots__ = ("_packed",)

    def __init__(self, data: Mapping[str, Any]) -> None:
        self._packed = zlib.compress(json.dumps(dict(data), separators=(",", ":")).encode(), level=1)

    def __getitem__(self, key: str) -> Any:
        return _unpacked(self._packed)[key]

    def __iter__(self) -> Iterator[str]:
        return iter(_unpacked(self._packed))

    def __len__(self) -> int:
        return len(_unpacked(self._packed))


@functools.lru_cache(maxsize=256)
def _unpacked(packed: bytes) -> dict[str, Any]:
    data: dict[str, Any] = json.loads(zlib.decompress(packed))
    return data
