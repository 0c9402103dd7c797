"""Suites as JSON Lines, read a line at a time so that their size hardly matters."""

import functools
import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NotRequired

import attrs

from wbench._contract.codec import to_json
from wbench._contract.errors import UsageError
from wbench._contract.game import Game
from wbench._contract.packed import PackedData
from wbench._contract.records import Puzzle, PuzzleReference

_MAX_FILE_BYTES = 10_000_000_000
_MAX_LINE_LENGTH = 100_000_000
_MAX_PUZZLES = 1_000_000
_MAX_ID_LENGTH = 100


def read_puzzle_lines(path: Path, build: Callable[[Any], Puzzle]) -> list[Puzzle]:
    """Read a suite with one JSON value a line, or raise `UsageError` with the line and the cause.

    `build` makes a puzzle of a value, or raises `ValueError`.
    """
    puzzles: list[Puzzle] = []
    lines_by_id: dict[str, int] = {}
    for number, line in enumerate(_lines(path), start=1):
        if line.isspace():
            continue
        try:
            if len(line) > _MAX_LINE_LENGTH:
                raise ValueError(f"it is past the limit of {_MAX_LINE_LENGTH:,} characters")
            if len(puzzles) == _MAX_PUZZLES:
                raise ValueError(f"it is past the limit of {_MAX_PUZZLES:,} puzzles")
            puzzle = build(json.loads(line))
            if lines_by_id.setdefault(puzzle.id, number) != number:
                raise ValueError(f"the id {puzzle.id!r} is already used on line {lines_by_id[puzzle.id]}")
        except json.JSONDecodeError as error:
            cause = f"{error.msg}: column {error.colno}"
            raise UsageError(f"{path}, line {number}: not one whole JSON object ({cause}).") from None
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{path}, line {number}: {str(error).rstrip('.')}.") from None
        puzzles.append(puzzle)
    return puzzles


def read_puzzles(path: Path, game: Game, check: Callable[[Puzzle], object]) -> list[Puzzle]:
    """Read a generated suite. `check` raises `ValueError` for a puzzle whose data the game refuses.

    Each puzzle's `data` is then a read-only mapping that takes little memory.
    """

    def build(row: Any) -> Puzzle:
        puzzle = _puzzle(row, game)
        check(puzzle)
        return attrs.evolve(puzzle, data=PackedData(puzzle.data))

    return read_puzzle_lines(path, build)


@functools.cache
def shipped_puzzles(path: Path, build: Callable[[Any], Puzzle] | None = None) -> tuple[Puzzle, ...]:
    """A generated suite that is part of a game's package, read once and without a user's file's checks.

    `build` makes a puzzle of a line's value, if the suite has a format of its own.
    """
    return tuple(read_puzzle_lines(path, build or _trusted_puzzle))


def _trusted_puzzle(row: Any) -> Puzzle:
    reference = PuzzleReference(row["reference"]["source"], tuple(row["reference"]["frontier"]))
    return Puzzle(row["id"], row["data"], row["name"], row["groups"], row["minutes"], reference)


def puzzle_line(game: Game, puzzle: Puzzle) -> str:
    """The line that `read_puzzles` takes back."""
    return json.dumps({"game": game.name, **to_json(puzzle)}, separators=(",", ":")) + "\n"


def _puzzle(row: Any, game: Game) -> Puzzle:
    import pydantic

    if not isinstance(row, dict) or row.get("game") != game.name:
        raise ValueError(f"it is no puzzle that wbench {game.name} generate wrote")
    try:
        fields = _row_type().validate_python(row)
    except pydantic.ValidationError as error:
        first = error.errors(include_input=False)[0]
        raise ValueError(f"{'.'.join(map(str, first['loc']))[:80]}: {first['msg']}") from None
    if not (fields["id"].strip() and fields["id"].isprintable() and len(fields["id"]) <= _MAX_ID_LENGTH):
        raise ValueError(f"the id must be 1 to {_MAX_ID_LENGTH} printable characters")
    if reference := fields.pop("reference", None):
        names = [objective.name for objective in game.objectives]
        if not reference["frontier"] or not all(
            score.keys() == set(names) for score in reference["frontier"]
        ):
            raise ValueError(f"the reference needs scores that each give {', '.join(names)}")
        frontier = tuple({name: score[name] for name in names} for score in reference["frontier"])
        fields["reference"] = PuzzleReference(sys.intern(reference["source"]), frontier)
    return Puzzle(**fields)


@functools.cache
def _row_type() -> Any:
    import pydantic
    from typing_extensions import TypedDict

    class ReferenceRow(TypedDict):
        source: str
        frontier: list[dict[str, pydantic.NonNegativeInt | pydantic.NonNegativeFloat]]

    @pydantic.with_config(allow_inf_nan=False)
    class PuzzleRow(TypedDict):
        id: str
        data: dict[str, Any]
        name: NotRequired[str]
        groups: NotRequired[dict[str, str]]
        minutes: NotRequired[pydantic.PositiveInt | pydantic.PositiveFloat | None]
        reference: NotRequired[ReferenceRow | None]

    return pydantic.TypeAdapter(PuzzleRow)


def _lines(path: Path) -> Iterator[str]:
    try:
        if path.stat().st_size > _MAX_FILE_BYTES:
            raise UsageError(f"{path} is larger than the limit of {_MAX_FILE_BYTES:,} bytes.")
        with path.open(encoding="utf-8-sig") as file:
            yield from iter(functools.partial(file.readline, _MAX_LINE_LENGTH + 1), "")
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it with the encoding UTF-8.") from None
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
