"""Reading a CSV file of points, as the publications give them and reports export them."""

import re
import typing
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from wbench._contract.errors import UsageError, unknown
from wbench._contract.frontier import frontier
from wbench._contract.game import Game
from wbench._contract.records import Reference, Standing, Verdict
from wbench.kit import parse_number, read_columns

_MAX_BYTES = 20_000_000
_FORMULA_GUARD = re.compile(r"^'(?=[=+\-@])")
_GROUPED = re.compile(r"[0-9]{1,3}([.,' ][0-9]{3})+")

# An agent's name, then a puzzle's id, to the verdicts.
Points = Mapping[str, Mapping[str, Sequence[Verdict]]]


def read_points(path: Path, game: Game, suite_ids: Iterable[str]) -> Points:
    """A passing verdict for each row."""
    known = {*suite_ids, *(puzzle.id for puzzle in game.known_puzzles())}
    counts = _counts(game)
    columns = ["puzzle_id", "model", *(objective.name for objective in game.objectives)]
    points: dict[str, dict[str, list[Verdict]]] = {}
    for line, cells in read_columns(path, columns, ["standing"], max_bytes=_MAX_BYTES):
        row = dict(zip([*columns, "standing"], (_FORMULA_GUARD.sub("", cell) for cell in cells), strict=True))
        try:
            if row["puzzle_id"] not in known:
                raise UsageError(_unknown_id(row["puzzle_id"], sorted(known)))
            if not row["model"]:
                raise UsageError("The model is empty.")
            verdict = _verdict(game, row, counts)
        except UsageError as error:
            raise UsageError(f"{path}, line {line}: {error}") from None
        points.setdefault(row["model"], {}).setdefault(row["puzzle_id"], []).append(verdict)
    if not points:
        raise UsageError(f"{path} holds no points.")
    return points


def reference_of(source: str, game: Game, points: Iterable[tuple[str, str, Verdict]]) -> Reference:
    """The frontiers of some points, each given with its holder and its puzzle's id."""
    by_puzzle: dict[str, list[tuple[str, Verdict]]] = {}
    for holder, puzzle_id, verdict in points:
        if verdict.can_be_new:
            by_puzzle.setdefault(puzzle_id, []).append((holder, verdict))
    frontiers, holders = {}, {}
    for puzzle_id, held in by_puzzle.items():
        best = [held[index] for index in frontier([verdict for _, verdict in held], game.objectives)]
        frontiers[puzzle_id] = tuple(verdict.score or {} for _, verdict in best)
        holders[puzzle_id] = tuple(holder for holder, _ in best)
    return Reference(source, frontiers, holders=holders)


def _counts(game: Game) -> set[str]:
    """The objectives whose records are all whole numbers."""
    reference = game.reference()
    records = [score for scores in reference.frontiers.values() for score in scores] if reference else []
    return {o.name for o in game.objectives if records and all(score[o.name] % 1 == 0 for score in records)}


def _unknown_id(puzzle_id: str, listed: list[str]) -> str:
    if any(each.lstrip("0") == puzzle_id for each in listed):
        return f"The puzzle id {puzzle_id!r} has lost its leading zeros. Format that column as text."
    return unknown("puzzle", puzzle_id, listed)


def _verdict(game: Game, row: dict[str, str], counts: set[str]) -> Verdict:
    score = {}
    for objective in game.objectives:
        cell = row[objective.name]
        if objective.name in counts and _GROUPED.fullmatch(cell):  # 1.013 cycles would beat every record.
            raise UsageError(f"{objective.name} is {cell[:40]!r}. Write it with no thousands separator.")
        value = parse_number(cell)
        if value is None or value < 0:
            raise UsageError(f"{objective.name} is {cell[:40]!r}, which is not a number of zero or more.")
        score[objective.name] = value
    standing = row["standing"] or "clean"
    if standing not in typing.get_args(Standing):
        raise UsageError(unknown("standing", standing, typing.get_args(Standing)))
    return Verdict("passed", score, standing=typing.cast(Standing, standing))
