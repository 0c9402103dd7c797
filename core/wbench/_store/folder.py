"""A run's folder: what lies where in it."""

import contextlib
import datetime
import functools
import gc
import hashlib
import itertools
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import attrs

from wbench._contract.codec import from_json, json_text, to_json
from wbench._contract.errors import UsageError
from wbench._contract.formats import SolutionFormat
from wbench._contract.packed import PackedData
from wbench._contract.records import Puzzle, Reference
from wbench._contract.results import Result
from wbench._episode.events import Event
from wbench._episode.judge import Outcome
from wbench._episode.ledger import Bill
from wbench._store.files import (
    DAMAGE,
    MAX_BYTES,
    append_line,
    draft_name,
    read_lines,
    read_versioned,
    replace_file,
    sync_folder,
    write_json,
    writing,
)
from wbench._store.manifest import FORMAT_VERSION, Manifest
from wbench._store.migration import migrated_log, migrated_manifest, migrated_result

SWEEP_FILE = "sweep.json"
_REFERENCE_FILE = "reference.json"
_LOCK_FILE = ".lock"
_LOCK_WAIT_SECONDS = 0.5  # `is_locked` holds the lock for an instant.

_REPLACING_FILE = ".replacing"
_FIRST_FILES = ("puzzles.jsonl", "results.jsonl", "run.json", SWEEP_FILE)

_Record = TypeVar("_Record")
_INSIDE = re.compile(r"\w[\w.-]*(/\w[\w.-]*)*")

_MAX_UNPACKED_PUZZLES = 10_000
_LARGE = "large"  # The folder of records that are too long for a line, and the key that points there.


@attrs.frozen(kw_only=True)
class KeptReference:
    """The fields of `reference.json`: a copy of the reference that was read from `paths`."""

    format_version: int = FORMAT_VERSION
    paths: tuple[str, ...]
    reference: Reference


@attrs.frozen
class RunFolder:
    path: Path
    # Those that were read last, by the file's version. Parsing them is most of the work on a large run.
    _results: dict[object, dict[str, Result]] = attrs.field(factory=dict, init=False, eq=False, repr=False)

    def __fspath__(self) -> str:
        return str(self.path)

    @contextlib.contextmanager
    def created(self, manifest: Manifest, puzzles: Iterable[Puzzle]) -> Iterator[None]:
        """Make a new run, and hold its lock."""
        claim_folder(self.path)
        with self.locked():
            claim_folder(self.path)  # Another process may have come first.
            self.begin(manifest, puzzles)
            yield

    def begin(self, manifest: Manifest, puzzles: Iterable[Puzzle]) -> None:
        """Write a new run's files into a claimed folder. It is a run from the moment that has `run.json`."""
        with writing(self.path):
            (self.path / "episodes").mkdir(exist_ok=True)
            (self.path / "solutions").mkdir(exist_ok=True)
        self.write_puzzles(puzzles)
        self.write_results([])
        self.write_manifest(manifest)
        sync_folder(self.path.parent)

    @property
    def exists(self) -> bool:
        return (self.path / "run.json").exists()

    def discard(self) -> None:
        for entry in self.path.iterdir():
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the one right to write. The system takes it back from a process that dies."""
        import filelock

        lock = filelock.FileLock(self.path / _LOCK_FILE, timeout=_LOCK_WAIT_SECONDS, thread_local=False)
        with writing(self.path):
            try:
                lock.acquire()
            except filelock.Timeout:
                raise UsageError(f"Another process is writing {self.path}. Let it end, or stop it.") from None
        try:
            yield
        finally:
            lock.release()

    def is_locked(self) -> bool:
        """Whether a process is writing. Finding out changes nothing of the run."""
        if sys.platform == "win32":
            return (self.path / _LOCK_FILE).exists() and not _can_lock(self.path / _LOCK_FILE)
        import fcntl

        try:
            with (self.path / _LOCK_FILE).open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    def manifest(self) -> Manifest:
        if not self.exists:
            raise UsageError(_why_no_run(self.path))
        return read_versioned(self.path / "run.json", Manifest, migrated_manifest)

    def write_manifest(self, manifest: Manifest) -> None:
        write_json(self.path / "run.json", manifest)

    def kept_reference(self) -> KeptReference | None:
        path = self.path / _REFERENCE_FILE
        return read_versioned(path, KeptReference) if path.exists() else None

    def write_kept_reference(self, kept: KeptReference | None) -> None:
        path = self.path / _REFERENCE_FILE
        if kept:
            write_json(path, kept)
        else:
            with writing(path):
                path.unlink(missing_ok=True)

    def write_puzzles(self, puzzles: Iterable[Puzzle]) -> None:
        replace_file(self.path / "puzzles.jsonl", map(self._line, map(to_json, puzzles)))

    def puzzles(self) -> list[Puzzle]:
        """Those that `run.json` lists. A run that grows writes its puzzles first, so there may be more."""
        path = self.path / "puzzles.jsonl"
        listed = self.manifest().puzzles
        build = _packed_puzzle if len(listed) > _MAX_UNPACKED_PUZZLES else lambda row: from_json(row, Puzzle)
        puzzles = [puzzle for puzzle in self._read(path, build) if puzzle.id in listed]
        if {puzzle.id for puzzle in puzzles} != listed.keys():
            raise UsageError(f"{path} is missing or damaged: it must hold the puzzles that run.json lists.")
        return puzzles

    def results(self) -> dict[str, Result]:
        """By episode. An episode that went on after a fault has two lines until the run ends."""
        path = self.path / "results.jsonl"
        version = _version_of(path)
        if version not in self._results:
            self._results.clear()
            with _without_collecting():
                self._results[version] = {result.episode: result for result in self._read(path, self._result)}
        return dict(self._results[version])

    def write_results(self, results: Iterable[Result]) -> None:
        self._results.clear()
        replace_file(self.path / "results.jsonl", map(self._line, map(to_json, results)))

    def add_outcome(self, outcome: Outcome, format: SolutionFormat) -> None:
        self.write_solutions(outcome, format)
        append_line(self.path / "results.jsonl", self._line(to_json(outcome.result)))

    def write_solutions(self, outcome: Outcome, format: SolutionFormat) -> None:
        for file, text in outcome.files.items():
            path = self.solution_path(file)
            with writing(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(format.to_bytes(text))

    def remove_solutions(self, old: Iterable[Result], new: Iterable[Result]) -> None:
        """Remove the files that only the old results name."""
        kept = {submission.file for result in new for submission in result.submissions}
        for file in {submission.file for result in old for submission in result.submissions} - kept:
            with writing(path := self.solution_path(file)):
                path.unlink(missing_ok=True)

    def solution_bytes(self, file: str) -> bytes:
        path = self.solution_path(file)
        try:
            return path.read_bytes()
        except OSError as error:
            raise UsageError(f"Cannot read {path}: {error.strerror}.") from None

    def stray_solutions(self, results: Iterable[Result]) -> list[str]:
        """The files under `solutions/` that no result names, but the hidden ones that file managers leave."""
        top = self.path / "solutions"
        files = {file.relative_to(top).as_posix() for file in top.rglob("[!.]*") if file.is_file()}
        return sorted(files - {each.file for result in results for each in result.submissions})

    def set_aside(self, files: Iterable[str]) -> None:
        """Move files from `solutions/` to `history/strays/`, since a user may have put them there."""
        for file in files:
            with writing(target := self.path / "history/strays" / file):
                target.parent.mkdir(parents=True, exist_ok=True)
                (self.path / "solutions" / file).replace(target)

    @contextlib.contextmanager
    def replacing(self, episode: str) -> Iterator[None]:
        """An episode's log, solutions and result cannot change at once. A note names it until all have."""
        with writing(note := self.path / _REPLACING_FILE):
            note.write_text(episode, encoding="utf-8")
        yield
        with writing(note):
            note.unlink()

    def half_replaced(self) -> str | None:
        """The episode that a kill met in `replacing`."""
        try:
            return (self.path / _REPLACING_FILE).read_text(encoding="utf-8", errors="replace")
        except OSError:
            return None

    def keep_history(self) -> None:
        """Copy all but the logs to the next folder under `history/`."""
        copies = (self.path / "history" / str(number) for number in itertools.count(1))
        copy = next(copy for copy in copies if not copy.exists())
        left_out = ["episodes", "history", _LOCK_FILE]
        with writing(copy):
            shutil.copytree(self.path, copy, ignore=lambda at, _: left_out if Path(at) == self.path else [])

    def solution_path(self, file: str) -> Path:
        if not _INSIDE.fullmatch(file):
            raise UsageError(f"{self.path} is damaged: the solution {file!r} lies outside it.")
        return self.path.joinpath("solutions", file)

    def events(self, episode: str) -> Iterator[Event]:
        events = self._read(
            self.log_path(episode), lambda row: Event(row.pop("kind"), row.pop("seconds"), row)
        )
        return migrated_log(events)

    def add_event(self, episode: str, event: Event) -> None:
        append_line(self.log_path(episode), self._event_line(event))

    def write_events(self, episode: str, events: Iterable[Event]) -> None:
        replace_file(self.log_path(episode), map(self._event_line, events))

    def mend_last_line(self, episode: str) -> None:
        """Drop a torn line, so that the log can go on. One that lacks only its line feed is kept."""
        log = self.log_path(episode)
        with writing(log):
            data = log.read_bytes()
            start = data.rfind(b"\n") + 1
            try:
                json.loads(data[start:])
                append_line(log, "\n")
            except DAMAGE:
                os.truncate(log, start)

    def logged_episodes(self) -> set[str]:
        names = next(os.walk(self.path / "episodes"), ("", [], []))[2]  # Making a Path of each is far slower.
        return {name.removesuffix(".jsonl") for name in names if name.endswith(".jsonl") and name[0] != "."}

    def spent_usd(self) -> float:
        """What its episodes so far are charged against a cost limit."""
        exact = {
            episode: result.usage.cost_usd
            for episode, result in self.results().items()
            if result.is_finished and result.usage.cost_usd is not None
        }
        from_logs = (Bill(self.events(episode)) for episode in self.logged_episodes() - exact.keys())
        return sum(exact.values()) + sum(bill.total_usd for bill in from_logs)

    def log_path(self, episode: str) -> Path:
        return _log_path(self.path, episode)

    def _result(self, row: Any) -> Result:
        return from_json(migrated_result(row, self.events), Result)

    def _event_line(self, event: Event) -> str:
        return self._line({"kind": event.kind, "seconds": event.seconds, **event.data})

    def _line(self, row: object) -> str:
        """A record that no reader would take as a line gets a file of its own, which the line names."""
        text = json_text(row)
        if len(text) >= MAX_BYTES:
            name = f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.json"
            with writing(self.path / _LARGE):
                (self.path / _LARGE).mkdir(exist_ok=True)
            replace_file(self.path / _LARGE / name, [text])
            text = json_text({_LARGE: name})
        return text + "\n"

    def _read(self, path: Path, build: Callable[[Any], _Record]) -> Iterator[_Record]:
        def whole(row: Any) -> Any:
            if _LARGE not in row:
                return row
            file = self.path / _LARGE / Path(row[_LARGE]).name
            if not file.is_file():
                raise ValueError(f"{file} is missing.")
            return json.loads(file.read_bytes())

        return read_lines(path, lambda row: build(whole(row)))


@functools.lru_cache(maxsize=1024)
def _log_path(run: Path, episode: str) -> Path:
    """Cached, since building a path costs more than appending a line."""
    return run.joinpath("episodes", f"{Path(episode).name}.jsonl")


@contextlib.contextmanager
def _without_collecting() -> Iterator[None]:
    """Reading makes many objects and no garbage, and searching them for cycles is a third of the work."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _version_of(path: Path) -> object:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def _can_lock(path: Path) -> bool:
    import filelock

    try:
        with filelock.FileLock(path, timeout=0):
            return True
    except OSError:
        return False


def _packed_puzzle(row: Any) -> Puzzle:
    return attrs.evolve(from_json(row, Puzzle), data=PackedData(row["data"]))


def _why_no_run(path: Path) -> str:
    if not path.exists():
        return f"{path} does not exist."
    if path.is_dir() and (inner := min(path.glob("*/run.json"), default=None)):
        kind = "a sweep" if (path / SWEEP_FILE).exists() else "a folder of runs"
        return f"{path} is {kind}. Name a run in it, such as {inner.parent}."
    return f"{path} is not a run's folder: it has no run.json."


def claim_folder(path: Path) -> None:
    with writing(path):
        if path.exists() and not holds_nothing(path):
            can_resume = (path / "run.json").exists() or (path / SWEEP_FILE).exists()
            other_way = f", or: {resume_command(path)}" if can_resume else "."
            raise UsageError(f"{path} exists and is not empty. Choose another --out{other_way}")
        path.mkdir(parents=True, exist_ok=True)


def holds_nothing(path: Path) -> bool:
    """Whether a folder is empty, but for what a kill left of a run that had not begun."""
    if not path.is_dir():
        return False
    left = {entry.name for entry in path.iterdir()} - {_LOCK_FILE, *map(draft_name, _FIRST_FILES)}
    if "episodes" not in left:  # It is made first, so without it any `puzzles.jsonl` is a user's.
        return not left
    left.discard("puzzles.jsonl")
    return left <= {"episodes", "solutions", "results.jsonl"} and all(_is_empty(path / name) for name in left)


def _is_empty(path: Path) -> bool:
    return not (any(path.iterdir()) if path.is_dir() else path.stat().st_size)


def new_run_path(name: str) -> Path:
    stem = f"{datetime.datetime.now():%Y%m%d-%H%M%S}-{name}"
    names = itertools.chain([stem], (f"{stem}-{copy}" for copy in itertools.count(2)))
    return next(path for path in (Path("runs", name) for name in names) if not path.exists())


def resume_command(path: Path) -> str:
    return f"wbench resume {quoted(path)}"


def quoted(path: Path) -> str:
    """A path as this system's shell takes it."""
    return subprocess.list2cmdline([path]) if sys.platform == "win32" else shlex.quote(str(path))
