"""A run's files. Each is appended to by whole lines or replaced whole, so a kill loses one line at most."""

import contextlib
import functools
import io
import json
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import attrs

from wbench._contract.codec import from_json, to_json
from wbench._contract.errors import UsageError
from wbench._contract.records import Puzzle
from wbench._contract.results import Result
from wbench._contract.text import read_text
from wbench._episode.events import Event
from wbench._episode.judge import Outcome
from wbench._runs.manifest import FORMAT_VERSION, Manifest

_Record = TypeVar("_Record")
_INSIDE = re.compile(r"\w[\w.-]*(/\w[\w.-]*)*")
_MAX_MANIFEST_BYTES = 100_000_000
_DAMAGE = (ValueError, KeyError, TypeError, AttributeError, RecursionError)


@attrs.frozen
class RunFolder:
    path: Path

    def create(self, manifest: Manifest, puzzles: Iterable[Puzzle]) -> None:
        claim_folder(self.path)
        with _writing(self.path):
            (self.path / "episodes").mkdir()  # Fails for the second of two processes that race.
            (self.path / "solutions").mkdir()
        replace_file(self.path / "puzzles.jsonl", map(_line, puzzles))
        self.write_results([])
        self.write_manifest(manifest)

    def discard(self) -> None:
        for entry in self.path.iterdir():
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the one right to write. The system takes it back from a process that dies."""
        import filelock

        lock = filelock.FileLock(self.path / ".lock", blocking=False, thread_local=False)
        with _writing(self.path):
            try:
                lock.acquire()
            except filelock.Timeout:
                raise UsageError(f"Another process is writing {self.path}. Let it end, or stop it.") from None
        try:
            yield
        finally:
            lock.release()

    def manifest(self) -> Manifest:
        if not (self.path / "run.json").exists():
            raise UsageError(f"{self.path} is not a run's folder: it has no run.json.")
        return read_versioned(self.path / "run.json", Manifest)

    def write_manifest(self, manifest: Manifest) -> None:
        write_json(self.path / "run.json", manifest)

    def puzzles(self) -> list[Puzzle]:
        return list(_read_lines(self.path / "puzzles.jsonl", lambda row: from_json(row, Puzzle)))

    def results(self) -> dict[str, Result]:
        """By episode. An episode that went on after a fault has two lines until the run ends."""
        results = _read_lines(self.path / "results.jsonl", lambda row: from_json(row, Result))
        return {result.episode: result for result in results}

    def write_results(self, results: Iterable[Result]) -> None:
        replace_file(self.path / "results.jsonl", map(_line, results))

    def add_outcome(self, outcome: Outcome) -> None:
        self.write_solutions(outcome)
        _append(self.path / "results.jsonl", _line(outcome.result))

    def write_solutions(self, outcome: Outcome) -> None:
        for file, text in outcome.files.items():
            path = self.solution_path(file)
            with _writing(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(text.encode(errors="replace"))

    def solution_path(self, file: str) -> Path:
        if not _INSIDE.fullmatch(file):
            raise UsageError(f"{self.path} is damaged: the solution {file!r} lies outside it.")
        return self.path.joinpath("solutions", file)

    def events(self, episode: str) -> Iterator[Event]:
        return _read_lines(self._log(episode), lambda row: Event(row.pop("kind"), row.pop("seconds"), row))

    def add_event(self, episode: str, event: Event) -> None:
        row = {"kind": event.kind, "seconds": event.seconds, **event.data}
        _append(self._log(episode), json.dumps(row) + "\n")

    def drop_torn_line(self, episode: str) -> None:
        log = self._log(episode)
        with _writing(log):
            os.truncate(log, log.read_bytes().rfind(b"\n") + 1)

    def logged_episodes(self) -> set[str]:
        return {log.stem for log in self.path.glob("episodes/*.jsonl")}

    def _log(self, episode: str) -> Path:
        return _log_path(self.path, episode)


@functools.lru_cache(maxsize=1024)
def _log_path(run: Path, episode: str) -> Path:
    """Cached, since building a path costs more than appending a line."""
    return run.joinpath("episodes", f"{Path(episode).name}.jsonl")


def claim_folder(path: Path) -> None:
    with _writing(path):
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise UsageError(
                f"{path} exists and is not empty. Choose another --out, or: wbench resume {path}"
            )
        path.mkdir(parents=True, exist_ok=True)


def read_versioned(path: Path, kind: type[_Record]) -> _Record:
    try:
        fields = json.loads(read_text(path, _MAX_MANIFEST_BYTES))
        if fields["format_version"] > FORMAT_VERSION:
            raise UsageError(f"{path} has format {fields['format_version']}, which needs a newer wbench.")
        return from_json(fields, kind)
    except _DAMAGE as error:
        raise UsageError(f"{path} is damaged: {type(error).__name__}: {error}") from None


def write_json(path: Path, record: object) -> None:
    replace_file(path, [json.dumps(to_json(record), indent=2), "\n"])


def replace_file(path: Path, parts: Iterable[str]) -> None:
    draft = path.with_name(f".{path.name}.draft")
    with _writing(path):
        with draft.open("w", encoding="utf-8", newline="") as file:
            file.writelines(parts)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


def _line(record: object) -> str:
    return json.dumps(to_json(record)) + "\n"


def _append(path: Path, line: str) -> None:
    data, written = line.encode(), 0
    with _writing(path), io.FileIO(path, "a") as file:
        try:
            while written < len(data):
                written += file.write(data[written:])
        except OSError:
            file.truncate(file.tell() - written)  # Else a later line would be joined to this one's start.
            raise


def _read_lines(path: Path, build: Callable[[Any], _Record]) -> Iterator[_Record]:
    """A last line without its end is one that a kill tore, or that is being written now."""
    if not path.exists():
        return
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                if line.endswith(b"\n") and line.strip():
                    yield build(json.loads(line))
            except _DAMAGE as error:
                raise UsageError(f"{path}, line {number}, is damaged: {error}") from None


@contextlib.contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None
