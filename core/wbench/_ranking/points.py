"""Points that no run holds: the published ones, and those of a CSV file."""

import functools
import itertools
import re
import typing
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import attrs

from wbench._contract.errors import UsageError, unknown
from wbench._contract.game import Game, load_suite
from wbench._contract.records import Published, Puzzle, Reference, Standing, Verdict
from wbench._ranking.references import reference_of
from wbench._ranking.terms import Terms
from wbench._scoring.table import published_passes
from wbench.kit import parse_number, read_columns

_MAX_BYTES = 20_000_000
_FORMULA_GUARD = re.compile(r"^'(?=[=+\-@])")
_GROUPED = re.compile(r"[0-9]{1,3}([.,' ][0-9]{3})+")

# An agent's name, then a puzzle's id, to the verdicts.
Points = Mapping[str, Mapping[str, Sequence[Verdict]]]


@attrs.frozen(slots=False)
class SuitePoints:
    """Agents that played a whole suite under `game`. A puzzle on which one has no point is unsolved."""

    game: Game
    suite: str
    puzzles: Sequence[Puzzle]
    points: Points

    @functools.cached_property
    def terms(self) -> Terms:
        return Terms.of(self.game, self.puzzles)


def published_points(game: Game, published: Published) -> SuitePoints:
    theirs = game.configure(published.options)
    return SuitePoints(
        theirs, published.suite, load_suite(theirs, published.suite), published_passes(published)
    )


def file_points(path: Path, game: Game, suites: Sequence[tuple[str, Sequence[Puzzle]]]) -> list[SuitePoints]:
    """A file's agents, on each suite where they have a point.

    The suites are the game's usual one and those given. If no point is on them, it is another of the game's.
    """
    published = game.published()
    names = list(dict.fromkeys([*([published.suite] if published else []), *game.suites]))
    points = _read_points(path, game, (puzzle.id for _, puzzles in suites for puzzle in puzzles))
    ids = {puzzle_id for found in points.values() for puzzle_id in found}
    is_built_in = any(puzzle.id in ids for puzzle in game.known_puzzles())
    built_in = ((name, load_suite(game, name)) for name in (names if is_built_in else ()))
    found = list(_on_suites(game, points, [*itertools.islice(built_in, 1), *suites]))
    return found or list(itertools.islice(_on_suites(game, points, built_in), 1))


def file_reference(path: Path, game: Game, suite_ids: Iterable[str]) -> Reference:
    held = (
        (agent, puzzle_id, verdict)
        for agent, found in _read_points(path, game, suite_ids).items()
        for puzzle_id, verdicts in found.items()
        for verdict in verdicts
    )
    return reference_of(f"the points of {path.name}", game, held)


def _on_suites(
    game: Game, points: Points, suites: Iterable[tuple[str, Sequence[Puzzle]]]
) -> Iterator[SuitePoints]:
    for name, puzzles in suites:
        ids = {puzzle.id for puzzle in puzzles}
        if present := {agent: found for agent, found in points.items() if not ids.isdisjoint(found)}:
            yield SuitePoints(game, name, puzzles, present)


def _read_points(path: Path, game: Game, suite_ids: Iterable[str]) -> Points:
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
