"""A puzzle's data for suites of very many: in little memory, and checked only if it is used."""

import functools
import json
import zlib
from collections.abc import Callable, Iterator, Mapping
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


class DeferredData(Mapping[str, Any]):
    """Data that `load` makes of a suite's line and its number on first use, which may raise `UsageError`."""

    __slots__ = ("_load", "_number", "_source")

    def __init__(self, load: Callable[[str, int], PackedData], line: str, number: int) -> None:
        self._load, self._number = load, number
        self._source: str | PackedData = line

    def loaded(self) -> PackedData:
        source = self._source
        if isinstance(source, str):
            self._source = source = self._load(source, self._number)
        return source

    def __getitem__(self, key: str) -> Any:
        return self.loaded()[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.loaded())

    def __len__(self) -> int:
        return len(self.loaded())

    def __reduce__(self) -> tuple[Any, ...]:
        return PackedData, (dict(self),)
