"""Custom puzzles, written as the game's Lua specs. A spec only ever runs in a sandboxed child process."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from wbench import Puzzle, UsageError, printable, read_text
from wbench_tis100.model.puzzles import DEFAULT_MINUTES, SEED_COUNT, Board
from wbench_tis100.sandbox.child import ChildFailed, ask

MAX_BYTES = 1_000_000
MAX_MEGABYTES = 64
SECONDS = 5.0  # For loading a spec. Each test adds a little.
_SECONDS_PER_TEST = 0.01
_MAX_NAME_LENGTH = 40


def read_specs(path: Path) -> list[Puzzle]:
    """The puzzle of a spec file, or of each in a folder."""
    if not path.is_dir():
        return [_read_spec(path)]
    specs = [
        file for file in path.iterdir() if file.suffix.lower() == ".lua" and not file.name.startswith(".")
    ]
    return [_read_spec(file) for file in sorted(specs)]


def draw_tests(board: Board, seeds: Sequence[int]) -> bytes:
    """Every stream of every seed's test, as little-endian int16 values followed by END."""
    return base64.b64decode(_run(board.lua, seeds, "of this puzzle")["tests"])


def _read_spec(path: Path) -> Puzzle:
    source = read_text(path, MAX_BYTES)
    # The game names a spec's file by a number, which also seeds its fixed tests.
    base_seed = int(path.stem) % SEED_COUNT if path.stem.isascii() and path.stem.isdigit() else 0
    spec = _run(source, Board((), (), "", base_seed).fixed_seeds, str(path))
    task = "\n".join(map(printable, spec["description"]))
    data: dict[str, Any] = {"layout": spec["layout"], "task": task, "base_seed": base_seed, "lua": source}
    names: set[str] = set()
    for kind, column, given in spec["streams"]:
        name = _one_line(given) or kind[:-1].upper()
        while name in names:
            name += "'"
        names.add(name)
        data.setdefault(kind, {})[name] = int(column)
    return Puzzle(f"SPEC{path.stem}", data, _one_line(spec["name"]), {"group": "custom"}, DEFAULT_MINUTES)


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))[:_MAX_NAME_LENGTH]


def _run(source: str, seeds: Sequence[int], label: str) -> dict[str, Any]:
    seconds = SECONDS + _SECONDS_PER_TEST * len(seeds)
    request = {"source": source, "seeds": list(seeds), "max_megabytes": MAX_MEGABYTES, "seconds": seconds}
    try:
        return ask("run_spec", request, seconds)
    except ChildFailed as failure:
        raise UsageError(printable(f"Cannot use the Lua spec {label}: {failure}.")) from None
