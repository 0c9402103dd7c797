"""Files that are appended to by whole lines or replaced whole, so that a kill loses one line at most."""

import contextlib
import functools
import json
import os
import shutil
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from wbench._contract.codec import from_json, parse_json, to_json
from wbench._contract.errors import UsageError
from wbench._contract.text import read_text
from wbench._store.manifest import FORMAT_VERSION

MAX_BYTES = 100_000_000  # Of a manifest, or one line of another file.
DAMAGE = (ValueError, KeyError, TypeError, AttributeError, RecursionError)
_APPENDING = os.O_WRONLY | os.O_CREAT | os.O_APPEND | getattr(os, "O_BINARY", 0)
_REPLACE_WAITS = (0.01, 0.05, 0.25)
_SECONDS_BETWEEN_SYNCS = 0.1  # What is written meanwhile shares one sync of each file.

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
    draft = path.with_name(draft_name(path.name))
    with writing(path):
        with draft.open("w", encoding="utf-8", newline="") as file:
            file.writelines(parts)
            file.flush()
            os.fsync(file.fileno())
        _put_in_place(draft, path)
    sync_folder(path.parent)


def draft_name(name: str) -> str:
    return f".{name}.draft"


def _put_in_place(draft: Path, path: Path) -> None:
    """Windows replaces no file that a reader has open. If the reader stays, the file is written over."""
    for seconds in _REPLACE_WAITS:
        with contextlib.suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(seconds)
    shutil.copyfile(draft, path)
    _sync_file(path)
    draft.unlink()


class Syncer:
    """Syncs a folder's files to the disk on a thread of its own, so that their writer never waits for it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._waiting: deque[Path] = deque()
        self._is_closed = threading.Event()
        self._thread = threading.Thread(target=self._work, name="wbench-sync", daemon=True)
        self._failure: UsageError | None = None

    def sync(self, path: Path) -> None:
        """Have a file synced with the next batch. Raises the failure of an earlier sync."""
        self._waiting.append(path)
        if self._thread.ident is None:
            self._thread.start()
        self._raise_failure()

    def close(self) -> None:
        """Wait until all is on the disk."""
        self._is_closed.set()
        if self._thread.ident is not None:
            self._thread.join()
        self._raise_failure()

    def _work(self) -> None:
        is_last = False
        while not is_last:
            is_last = self._is_closed.wait(_SECONDS_BETWEEN_SYNCS)
            batch = {self._waiting.popleft() for _ in range(len(self._waiting))}
            for path in batch:
                try:
                    with writing(path):
                        _sync_file(path)
                except UsageError as failure:
                    self._failure = failure
            if batch:
                sync_folder(self._folder)

    def _raise_failure(self) -> None:
        failure, self._failure = self._failure, None
        if failure:
            raise failure


def _sync_file(path: Path) -> None:
    descriptor = os.open(path, os.O_WRONLY)  # Windows syncs only what is open for writing.
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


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
    with writing(path):
        descriptor = os.open(path, _APPENDING, 0o666)
        try:
            while written < len(data):
                written += os.write(descriptor, data[written:])
        except OSError:
            # Else a later line would be joined to this one's start.
            os.ftruncate(descriptor, os.fstat(descriptor).st_size - written)
            raise
        finally:
            os.close(descriptor)


def read_lines(path: Path, build: Callable[[Any], _Record]) -> Iterator[_Record]:
    """A broken last line without its end is one that a kill tore, or that is being written now."""
    for number, line in enumerate(_lines(path), 1):
        if len(line) > MAX_BYTES:
            raise UsageError(f"{path}, line {number}, is longer than the limit of {MAX_BYTES:,} bytes.")
        try:
            if not line.isspace():
                yield build(parse_json(line))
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
