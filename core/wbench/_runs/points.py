"""Reading a CSV file of points, as the publications give them and reports export them."""

import csv
import io
import math
import re
import typing
from collections.abc import Iterable
from pathlib import Path

from wbench._contract.errors import UsageError, unknown
from wbench._contract.game import Game
from wbench._contract.records import Standing, Verdict
from wbench._contract.text import read_text

_MAX_BYTES = 20_000_000
_FORMULA_GUARD = re.compile(r"^'(?=[=+\-@])")
_HEADER = re.compile(r"\bpuzzle[ _]id\b", re.IGNORECASE)
_GROUPED = re.compile(r"[0-9]{1,3}([.,' ][0-9]{3})+")

Points = dict[str, dict[str, list[Verdict]]]


def read_points(path: Path, game: Game, suite_ids: Iterable[str]) -> Points:
    """Agent, then puzzle id, to a passing verdict for each row."""
    text = read_text(path, _MAX_BYTES)
    start = text.rfind("\n", 0, found.start()) + 1 if (found := _HEADER.search(text)) else 0
    title_lines, text = text.count("\n", 0, start), text[start:]
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter)
    known = {*suite_ids, *(puzzle.id for puzzle in game.known_puzzles())}
    counts = _counts(game)
    points: Points = {}
    try:
        header = ["_".join(name.lower().split()) for name in next(reader, [])]
        if missing := [
            c for c in ("puzzle_id", "model", *(o.name for o in game.objectives)) if c not in header
        ]:
            raise UsageError(f"No column {missing[0]!r}. The columns are: {', '.join(header)[:200]}.")
        for cells in filter(lambda cells: "".join(cells).strip(), reader):
            row = dict(zip(header, map(_tidy, cells), strict=False))
            if row.get("puzzle_id", "") not in known:
                raise UsageError(_unknown_id(row.get("puzzle_id", ""), sorted(known)))
            if not row.get("model"):
                raise UsageError("The model is empty.")
            points.setdefault(row["model"], {}).setdefault(row["puzzle_id"], []).append(
                _verdict(game, row, counts)
            )
    except (csv.Error, UsageError) as error:
        raise UsageError(f"{path}, line {title_lines + max(reader.line_num, 1)}: {error}") from None
    if not points:
        raise UsageError(f"{path} holds no points.")
    return points


def _tidy(cell: str) -> str:
    return _FORMULA_GUARD.sub("", " ".join(cell.split()))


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
        cell = row.get(objective.name, "")
        if objective.name in counts and _GROUPED.fullmatch(cell):  # 1.013 cycles would beat every record.
            raise UsageError(f"{objective.name} is {cell[:40]!r}. Write it with no thousands separator.")
        try:
            score[objective.name] = value = float(cell)
        except ValueError:
            value = math.nan
        if not 0 <= value < math.inf:
            raise UsageError(f"{objective.name} is {cell[:40]!r}, which is not a number of zero or more.")
    standing = row.get("standing") or "clean"
    if standing not in typing.get_args(Standing):
        raise UsageError(unknown("standing", standing, typing.get_args(Standing)))
    return Verdict("passed", score, standing=typing.cast(Standing, standing))
