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

Points = dict[str, dict[str, list[Verdict]]]


def read_points(path: Path, game: Game, suite_ids: Iterable[str]) -> Points:
    """Agent, then puzzle id, to a passing verdict for each row."""
    text = read_text(path, _MAX_BYTES).lstrip("\n")
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter)
    known = {*suite_ids, *(puzzle.id for puzzle in game.known_puzzles())}
    points: Points = {}
    try:
        header = [name.strip().lower() for name in next(reader, [])]
        if missing := [
            c for c in ("puzzle_id", "model", *(o.name for o in game.objectives)) if c not in header
        ]:
            raise UsageError(f"No column {missing[0]!r}. The columns are: {', '.join(header)[:200]}.")
        for cells in filter(lambda cells: "".join(cells).strip(), reader):
            row = {
                name: _FORMULA_GUARD.sub("", cell.strip()) for name, cell in zip(header, cells, strict=False)
            }
            if row.get("puzzle_id", "") not in known:
                raise UsageError(_unknown_id(row.get("puzzle_id", ""), sorted(known)))
            if not row.get("model"):
                raise UsageError("The model is empty.")
            points.setdefault(row["model"], {}).setdefault(row["puzzle_id"], []).append(_verdict(game, row))
    except (csv.Error, UsageError) as error:
        raise UsageError(f"{path}, line {reader.line_num}: {error}") from None
    if not points:
        raise UsageError(f"{path} holds no points.")
    return points


def _unknown_id(puzzle_id: str, listed: list[str]) -> str:
    if any(each.lstrip("0") == puzzle_id for each in listed):
        return f"The puzzle id {puzzle_id!r} has lost its leading zeros. Format that column as text."
    return unknown("puzzle", puzzle_id, listed)


def _verdict(game: Game, row: dict[str, str]) -> Verdict:
    score = {}
    for objective in game.objectives:
        cell = row.get(objective.name, "")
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
