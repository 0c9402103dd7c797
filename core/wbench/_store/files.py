"""Files that are appended to by whole lines or replaced whole, so that a kill loses one line at most."""

import contextlib
import functools
import io
import json
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from wbench._contract.codec import from_json, to_json
from wbench._contract.errors import UsageError
from wbench._contract.text import read_text
from wbench._store.manifest import FORMAT_VERSION

MAX_BYTES = 100_000_000  # Of a manifest, or one line of another file.
DAMAGE = (ValueError, KeyError, TypeError, AttributeError, RecursionError)

_Record = TypeVar("_Record")


def read_versioned(path: Path, kind: type[_Record], migrate: Callable[[Any], Any] = dict) -> _Record:
    try:
        fields = json.loads(read_text(path, MAX_BYTES))
        if fields["format_version"] > FORMAT_VERSION:
            raise UsageError(f"{path} has format {fields['format_version']}, which needs a newer wbench.")
        return from_json(migrate(fields), kind)
    except DAMAGE as error:
        raise UsageError(f"{path} is damaged: {type(error).__name__}: {error}") from None


def write_json(path: Path, record: object) -> None:
    replace_file(path, [json.dumps(to_json(record), indent=2), "\n"])


def replace_file(path: Path, parts: Iterable[str]) -> None:
    draft = path.with_name(f".{path.name}.draft")
    with writing(path):
        with draft.open("w", encoding="utf-8", newline="") as file:
            file.writelines(parts)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    sync_folder(path.parent)


def sync_folder(path: Path) -> None:
    """A file's name is part of its folder, and a power cut can lose the name of a file that was synced."""
    with contextlib.suppress(OSError):  # Windows and some network file systems cannot sync a folder.
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def append_line(path: Path, line: str) -> None:
    data, written = line.encode(), 0
    with writing(path), io.FileIO(path, "a") as file:
        try:
            while written < len(data):
                written += file.write(data[written:])
        except OSError:
            file.truncate(file.tell() - written)  # Else a later line would be joined to this one's start.
            raise


def read_lines(path: Path, build: Callable[[Any], _Record]) -> Iterator[_Record]:
    """A broken last line without its end is one that a kill tore, or that is being written now."""
    for number, line in enumerate(_lines(path), 1):
        if len(line) > MAX_BYTES:
            raise UsageError(f"{path}, line {number}, is longer than the limit of {MAX_BYTES:,} bytes.")
        try:
            if not line.isspace():
                yield build(json.loads(line))
        except DAMAGE as error:
            if not line.endswith(b"\n"):
                return
            raise UsageError(f"{path}, line {number}, is damaged: {error}") from None


def _lines(path: Path) -> Iterator[bytes]:
    try:
        with path.open("rb") as file:
            yield from iter(functools.partial(file.readline, MAX_BYTES + 1), b"")
    except FileNotFoundError:
        return
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror or error}.") from None
