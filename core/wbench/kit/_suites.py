"""Suites as JSON Lines, read a line at a time so that their size hardly matters."""

import functools
import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NotRequired, cast

from wbench._contract.codec import parse_json, to_json
from wbench._contract.errors import UsageError
from wbench._contract.game import Game
from wbench._contract.packed import DeferredData, PackedData
from wbench._contract.records import Puzzle, PuzzleReference

_MAX_FILE_BYTES = 10_000_000_000
_MAX_LINE_LENGTH = 100_000_000
_MAX_PUZZLES = 1_000_000
_MAX_ID_LENGTH = 100
_LINES_CHECKED_AT_ONCE = 200


def read_puzzle_lines(path: Path, build: Callable[[Any], Puzzle]) -> list[Puzzle]:
    """Read a suite with one JSON value a line, or raise `UsageError` with the line and the cause.

    `build` makes a puzzle of a value, or raises `ValueError`.
    """
    return _read(path, lambda line, number: build(parse_json(line)))


def read_puzzles(path: Path, game: Game, check: Callable[[Puzzle], object]) -> list[Puzzle]:
    """Read a generated suite. `check` raises `ValueError` for a puzzle whose data the game refuses.

    Each puzzle's `data` is then a read-only mapping. Past the first 200 lines, `check` is put off until
    the puzzle is chosen for a run or its data is read, which then raises the `UsageError`.
    """
    objectives = [objective.name for objective in game.objectives]

    def checked_data(line: str, number: int) -> PackedData:
        try:
            data = json.loads(line).get("data")
            if not isinstance(data, dict):
                raise ValueError("data: it must be a JSON object")
            check(Puzzle(data=data, **_fields(line, game.name, objectives)))
        except (ValueError, RecursionError) as error:
            raise _refusal(path, number, error) from None
        return PackedData(data)

    def build(line: str, number: int) -> Puzzle:
        fields = _fields(line, game.name, objectives)
        if number <= _LINES_CHECKED_AT_ONCE:
            return Puzzle(data=checked_data(line, number), **fields)
        return Puzzle(data=DeferredData(checked_data, line, number), **fields)

    return _read(path, build)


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


def _read(path: Path, build: Callable[[str, int], Puzzle]) -> list[Puzzle]:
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
            puzzle = build(line, number)
            if lines_by_id.setdefault(puzzle.id, number) != number:
                raise ValueError(f"the id {puzzle.id!r} is already used on line {lines_by_id[puzzle.id]}")
        except (ValueError, RecursionError) as error:
            raise _refusal(path, number, error) from None
        puzzles.append(puzzle)
    return puzzles


def _refusal(path: Path, number: int, error: Exception) -> UsageError:
    cause = str(error).rstrip(".")
    if isinstance(error, json.JSONDecodeError):
        cause = f"not one whole JSON object ({error.msg}: column {error.colno})"
    return UsageError(f"{path}, line {number}: {cause}.")


def _fields(line: str, game: str, objectives: list[str]) -> dict[str, Any]:
    """The arguments of a line's `Puzzle`, but for its data."""
    try:
        fields: dict[str, Any] = _row_type().validate_json(line)
    except ValueError as error:
        _require_game(json.loads(line), game)  # These two causes are plainer than the validator's.
        first = cast(Any, error).errors(include_input=False)[0]
        raise ValueError(f"{'.'.join(map(str, first['loc']))[:80] or 'JSON'}: {first['msg']}") from None
    _require_game(fields, game)
    del fields["game"]
    puzzle_id = fields["id"]
    if not (puzzle_id.strip() and puzzle_id.isprintable() and len(puzzle_id) <= _MAX_ID_LENGTH):
        raise ValueError(f"the id must be 1 to {_MAX_ID_LENGTH} printable characters")
    if reference := fields.get("reference"):
        frontier = reference["frontier"]
        if not frontier or any(score.keys() ^ objectives for score in frontier):
            raise ValueError(f"the reference needs scores that each give {', '.join(objectives)}")
        in_order = [{name: score[name] for name in objectives} for score in frontier]
        fields["reference"] = PuzzleReference(sys.intern(reference["source"]), tuple(in_order))
    return fields


def _require_game(row: Any, game: str) -> None:
    if not isinstance(row, dict) or row.get("game") != game:
        raise ValueError(f"it is no puzzle that wbench {game} generate wrote")


@functools.cache
def _row_type() -> Any:
    import pydantic
    from typing_extensions import TypedDict

    class ReferenceRow(TypedDict):
        source: str
        frontier: list[dict[str, pydantic.NonNegativeInt | pydantic.NonNegativeFloat]]

    @pydantic.with_config(allow_inf_nan=False)
    class PuzzleRow(TypedDict):
        game: str
        id: str
        name: NotRequired[str]
        groups: NotRequired[dict[str, str]]
        minutes: NotRequired[pydantic.PositiveInt | pydantic.PositiveFloat | None]
        reference: NotRequired[ReferenceRow | None]

    return pydantic.TypeAdapter(PuzzleRow).validator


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
