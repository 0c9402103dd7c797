"""Custom puzzles, written as the game's Lua specs. A spec only ever runs in a sandboxed child process."""

import base64
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from wbench import Puzzle, UsageError, printable, read_text
from wbench_tis100.model.puzzles import DEFAULT_MINUTES, SEED_COUNT, SPEC_PREFIX, Board, fixed_seeds
from wbench_tis100.sandbox.child import ChildFailed, run_script

MAX_BYTES = 1_000_000
MAX_MEGABYTES = 64
SECONDS = 5.0  # For loading a spec. Each test adds a little.
_SECONDS_PER_TEST = 0.01
_MAX_NAME_LENGTH = 40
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
    return base64.b64decode(_run(board.lua, seeds, "of this puzzle")["tests"])


def _specs_in(folder: Path) -> list[Path]:
    files = sorted(folder.iterdir())
    return [file for file in files if file.suffix.lower() == ".lua" and not file.name.startswith(".")]


def _read_spec(path: Path) -> Puzzle:
    source = _standard_lua(read_text(path, MAX_BYTES))
    # The game names a spec's file by a number, which also seeds its fixed tests.
    base_seed = int(path.stem) % SEED_COUNT if path.stem.isascii() and path.stem.isdigit() else 0
    spec = _run(source, fixed_seeds(base_seed), str(path))
    task = "\n".join(map(printable, spec["description"]))
    data: dict[str, Any] = {"layout": spec["layout"], "task": task, "base_seed": base_seed, "lua": source}
    names: set[str] = set()
    for kind, column, given in spec["streams"]:
        name = _one_line(given) or kind[:-1].upper()
        while name in names:
            name += "'"
        names.add(name)
        data.setdefault(kind, {})[name] = int(column)
    return Puzzle(
        SPEC_PREFIX + path.stem, data, _one_line(spec["name"]), {"group": "custom"}, DEFAULT_MINUTES
    )


def _standard_lua(source: str) -> str:
    """The game's Lua also takes != for ~=."""
    return _STRING_COMMENT_OR_NOT_EQUAL.sub(lambda match: "~=" if match[0] == "!=" else match[0], source)


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))[:_MAX_NAME_LENGTH]


def _run(source: str, seeds: Sequence[int], label: str) -> dict[str, Any]:
    seconds = SECONDS + _SECONDS_PER_TEST * len(seeds)
    request = {"source": source, "seeds": list(seeds), "max_megabytes": MAX_MEGABYTES, "seconds": seconds}
    try:
        return run_script("run_spec", request, seconds)
    except ChildFailed as failure:
        raise UsageError(printable(f"Cannot use the Lua spec {label}: {failure}.")) from None
