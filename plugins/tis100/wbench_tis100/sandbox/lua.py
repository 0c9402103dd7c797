"""Custom puzzles, written as the game's Lua specs. A spec only ever runs in a sandboxed child process."""

import functools
import itertools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs
from lupa import lua52  # The game's dialect, in which every number is a double.

from wbench import Puzzle, UsageError, printable, read_text
from wbench.kit import ChildFailed, isolated
from wbench_tis100.model.puzzles import DEFAULT_MINUTES, SEED_COUNT, SPEC_PREFIX, Board, fixed_seeds

TASK_HEADING = "-- The task in full:"  # As a spec's first line, it makes the comments below it the task.
MAX_BYTES = 1_000_000
MAX_MEGABYTES = 64
SECONDS = 5.0  # For loading a spec. Each test adds a little.
_SECONDS_PER_TEST = 0.01
_MAX_NAME_LENGTH = 40
_QUOTED_LENGTH = 300
_KEPT_SPECS = 16
_KEPT_VALUES = 2_000_000  # Of each spec's tests.
# Strings and comments are matched whole, so that a != within one is left alone.
_STRING_COMMENT_OR_NOT_EQUAL = re.compile(
    r"""
      (?:--)? \[ (=*) \[ .*? (?: \] \1 \] | \Z )
    | -- [^\r\n]*
    | " (?: \\. | [^"\\] )*+ "?
    | ' (?: \\. | [^'\\] )*+ '?
    | !=
    """,
    re.DOTALL | re.VERBOSE,
)


@attrs.frozen
class _Spec:
    """What a spec returned. A stream is its kind, its column and its name."""

    name: str
    description: list[str]
    layout: list[str]
    streams: list[list[str]]
    tests: list[bytes]


class _BrokenSpec(Exception):
    pass


def read_specs(path: Path) -> list[Puzzle]:
    """The puzzle of a spec file, or of each in a folder."""
    return [_read_spec(file) for file in (_specs_in(path) if path.is_dir() else [path])]


def read_spec_of_save(save: Path) -> Puzzle | None:
    """The game keeps the spec of `save/SPEC123.0.txt` as `custom/123.lua`."""
    custom = save.resolve().parent.parent / "custom"
    if not save.name.startswith(SPEC_PREFIX) or not custom.is_dir():
        return None
    specs = [file for file in _specs_in(custom) if save.name.startswith(f"{SPEC_PREFIX}{file.stem}.")]
    return _read_spec(max(specs, key=lambda file: len(file.stem))) if specs else None


def draw_tests(board: Board, seeds: Sequence[int]) -> bytes:
    """Every stream of every seed's test, as little-endian int16 values followed by END."""
    kept, drawn = _kept_tests(board), {}
    if missing := [seed for seed in seeds if seed not in kept]:
        spec = _run(board.lua, missing, "of this puzzle")
        places = [(f"{stream.kind.name.lower()}s", str(stream.column)) for stream in board.streams]
        if [(kind, column) for kind, column, _ in spec.streams] != places:
            raise UsageError("Cannot use the Lua spec of this puzzle: its streams are not the puzzle's.")
        drawn = dict(zip(missing, spec.tests, strict=True))
        if (len(kept) + len(drawn)) * len(spec.tests[0]) <= 2 * _KEPT_VALUES:
            kept.update(drawn)
    return b"".join(drawn.get(seed) or kept[seed] for seed in seeds)


@functools.lru_cache(maxsize=_KEPT_SPECS)
def _kept_tests(board: Board) -> dict[int, bytes]:
    """By seed. Each program of a puzzle runs on the same tests, and drawing them is the slow part."""
    return {}


def _specs_in(folder: Path) -> list[Path]:
    files = sorted(folder.iterdir())
    return [file for file in files if file.suffix.lower() == ".lua" and not file.name.startswith(".")]


def _read_spec(path: Path) -> Puzzle:
    source = _standard_lua(read_text(path, MAX_BYTES))
    # The game names a spec's file by a number, which also seeds its fixed tests.
    base_seed = int(path.stem) % SEED_COUNT if path.stem.isascii() and path.stem.isdigit() else 0
    spec = _run(source, fixed_seeds(base_seed), str(path))
    task = "\n".join(map(printable, _task_in_comments(source) or spec.description))
    data: dict[str, Any] = {"layout": spec.layout, "task": task, "base_seed": base_seed, "lua": source}
    names: set[str] = set()
    for kind, column, given in spec.streams:
        name = _one_line(given) or kind[:-1].upper()
        while name in names:
            name += "'"
        names.add(name)
        data.setdefault(kind, {})[name] = int(column)
    return Puzzle(SPEC_PREFIX + path.stem, data, _one_line(spec.name), {"group": "custom"}, DEFAULT_MINUTES)


def _task_in_comments(source: str) -> list[str]:
    heading, *lines = source.splitlines() or [""]
    comments = itertools.takewhile(lambda line: line.startswith("--"), lines)
    return [line.removeprefix("--").strip() for line in comments] if heading == TASK_HEADING else []


def _standard_lua(source: str) -> str:
    """The game's Lua also takes != for ~=."""
    return _STRING_COMMENT_OR_NOT_EQUAL.sub(lambda match: "~=" if match[0] == "!=" else match[0], source)


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))[:_MAX_NAME_LENGTH]


def _run(source: str, seeds: Sequence[int], label: str) -> _Spec:
    try:
        return isolated(_run_in_sandbox, source, seeds, seconds=SECONDS + _SECONDS_PER_TEST * len(seeds))
    except (ChildFailed, _BrokenSpec) as failure:
        raise UsageError(printable(f"Cannot use the Lua spec {label}: {failure}.")) from None


def _run_in_sandbox(source: str, seeds: Sequence[int]) -> _Spec:
    def texts(table: Any) -> list[str]:
        return [text.decode(errors="replace") for text in table.values()]

    lua = lua52.LuaRuntime(
        encoding=None, register_eval=False, register_builtins=False, max_memory=MAX_MEGABYTES * 2**20
    )
    try:
        open_spec = lua.execute(Path(__file__).with_name("sandbox.lua").read_bytes())
        spec = open_spec(source.encode(errors="replace"))
        return _Spec(
            name=spec[b"name"].decode(errors="replace"),
            description=texts(spec[b"description"]),
            layout=texts(spec[b"layout"]),
            streams=[stream.split(" ", 2) for stream in texts(spec[b"streams"])],
            tests=list(map(spec[b"draw_test"], seeds)),
        )
    except lua52.LuaMemoryError:
        raise _BrokenSpec(f"it needs more memory than the limit of {MAX_MEGABYTES} MB") from None
    except lua52.LuaError as error:
        first_line = re.sub(r"^spec:(\d+)", r"line \1", str(error)).partition("\n")[0]
        raise _BrokenSpec(first_line[:_QUOTED_LENGTH]) from None
