"""The solutions that a search starts from, and where each came from."""

import logging
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from wbench._contract.errors import IllegalSolution, UsageError
from wbench._contract.formats import Skipped, SolutionFormat
from wbench._contract.game import Game, illegal, verify_text
from wbench._contract.records import Checks, Puzzle, Score, Verdict
from wbench._scoring.placing import place
from wbench._solutions.finder import SolutionText

_log = logging.getLogger("wbench")
_WARNINGS_SHOWN = 10


@attrs.frozen
class Origin:
    """A solution that a find came from. `file` has no folder, and `author` is empty if it is not known."""

    file: str
    author: str
    score: Score | None = None


@attrs.frozen
class Unverified:
    """A start as it was read. One that an earlier search found has the origins that it had there."""

    text: str
    format: SolutionFormat
    origins: tuple[Origin, ...]
    is_find: bool = False
    path: Path | None = None


@attrs.frozen
class Sourced:
    """A verified solution with its origins. `text` is in the game's own format."""

    solution: Any
    text: str
    verdict: Verdict
    origins: tuple[Origin, ...]
    is_find: bool
    path: Path | None = None


class Complaints:
    """Says why starts are not used. An archive has hundreds of flagged ones, so most are only counted."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def add(self, kind: str, detail: str) -> None:
        self._counts[kind] += 1
        if detail and self._counts[kind] <= _WARNINGS_SHOWN:
            _log.warning("%s", detail)

    def sum_up(self) -> None:
        for kind, count in self._counts.items():
            _log.warning("%s: %d.", kind[:1].upper() + kind[1:], count)
        self._counts.clear()


def searched_game(found: Sequence[SolutionText]) -> Game:
    """The one game of the solutions, which must have a search."""
    games = {each.game.name: each.game for each in reversed(found) if each.game and each.puzzle}
    searchable = [game for game in games.values() if game.has_search]
    if len(searchable) > 1:
        raise UsageError(f"These are solutions of {' and '.join(sorted(games))}. Choose one with --game.")
    if games and not searchable:
        raise UsageError(f"{min(games)} has no search: it does not define start_search.")
    if not searchable:
        first = next((f" {each.path}: {each.problem}" for each in found if each.problem), "")
        raise UsageError(f"There is no solution to start from.{first}")
    return searchable[0]


def by_puzzle(
    game: Game, found: Iterable[SolutionText], complaints: Complaints
) -> dict[str, tuple[Puzzle, list[Unverified]]]:
    puzzles: dict[str, tuple[Puzzle, list[Unverified]]] = {}
    for each in found:
        if isinstance(each.problem, Skipped):
            complaints.add(f"{each.problem.kind} skipped", "")
        elif each.problem or not (each.puzzle and each.format):
            complaints.add("starts that cannot be read", f"{each.path.name} is left out. {each.problem}")
        elif each.game and each.game.name == game.name:
            puzzle, starts = puzzles.setdefault(each.puzzle.id, (each.puzzle, []))
            if puzzle.digest() != each.puzzle.digest():
                raise UsageError(f"Two different puzzles have the id {puzzle.id}. Search from them in turn.")
            name = f"{each.path.name} #{each.index + 1}" if each.index else each.path.name
            starts.append(Unverified(each.text, each.format, (Origin(name, each.author),), path=each.path))
    return puzzles


def verified(game: Game, puzzle: Puzzle, start: Unverified, verdicts: Mapping[str, Verdict]) -> Sourced:
    """A start after the checks that a find gets, unless its text has one of the `verdicts` already.

    Its `solution` is None if it cannot be read.
    """
    try:
        solution = start.format.read(start.text, puzzle)
    except IllegalSolution as problem:
        return Sourced(None, start.text, illegal(problem), start.origins, start.is_find, start.path)
    text = game.format.write(solution, puzzle)
    if (verdict := verdicts.get(text)) is None:
        checks = Checks(wide_limits=True, until_flagged=True)
        verdict = verify_text(game, puzzle, start.text, checks, start.format)
        if place(game, puzzle, verdict) == "new":
            verdict = game.confirm(puzzle, solution, verdict)
    origins = start.origins if start.is_find else (attrs.evolve(start.origins[0], score=verdict.score),)
    return Sourced(solution, text, verdict, origins, start.is_find, start.path)


def usable(game: Game, puzzle: Puzzle, starts: Iterable[Sourced], complaints: Complaints) -> list[Sourced]:
    """Those that passed, each once."""
    kept: dict[Hashable, Sourced] = {}
    for start in starts:
        verdict = start.verdict
        name = f"{puzzle.id}: {'an earlier find' if start.is_find else start.origins[0].file}"
        if verdict.status != "passed":
            cause = verdict.message.partition("\n")[0]
            complaints.add("starts that do not pass", f"{name} is left out. {cause}")
            continue
        if not verdict.can_be_new:
            complaints.add("flagged starts, of which only parts are used", f"{name} is flagged.")
        first = kept.setdefault(key := game.solution_key(puzzle, start.solution), start)
        kept[key] = attrs.evolve(first, path=first.path or start.path)
    return list(kept.values())
