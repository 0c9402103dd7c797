"""Verifying solution files."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import attrs

from wbench._contract.errors import UsageError, unknown
from wbench._contract.game import Game, illegal, load_suite, verify_text
from wbench._contract.records import Checks, Puzzle, Verdict
from wbench._episode.workers import cpu_count
from wbench._runs.finder import Finder, Found
from wbench._runs.plan import configured_game
from wbench._runs.registry import registry

_log = logging.getLogger("wbench")


@attrs.frozen
class Verified:
    """The verdict on the solution at `index` in a file. `game` and `puzzle` are None if none was found."""

    path: Path
    index: int
    game: str | None
    puzzle: str | None
    verdict: Verdict


def verify(
    *paths: str | Path,
    game: str | Game | None = None,
    suite: str | Path | None = None,
    puzzle: str | None = None,
    game_options: Mapping[str, Any] | None = None,
    quick: bool = False,
    jobs: int | None = None,
) -> Iterator[Verified]:
    """Verify files and folders, as `wbench verify` does. Verdicts come in order, as they are ready."""
    finder = make_finder(game, suite, puzzle, game_options or {})
    files: list[tuple[Path, bool]] = []
    for path in map(Path, paths):
        if not path.exists():
            raise UsageError(f"{path} does not exist.")
        files += [(file, False) for file in finder.files(path)] if path.is_dir() else [(path, True)]
    jobs = jobs or cpu_count()
    checks = Checks(quick, threads=max(1, jobs // max(1, len(files))))

    def verify_file(file: tuple[Path, bool]) -> list[Verified]:
        return [_verify(found, checks) for found in finder.solutions(*file)]

    passed_over = 0
    pool = ThreadPoolExecutor(jobs)
    try:
        for verdicts in (pool.map if min(jobs, len(files)) > 1 else map)(verify_file, files):
            passed_over += not verdicts
            yield from verdicts
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    if passed_over == len(files):
        raise UsageError(f"No solution files in {', '.join(map(str, paths))}.")
    if passed_over:
        _log.warning("Files passed over as no solutions: %d.", passed_over)


def make_finder(
    game: str | Game | None, suite: str | Path | None, puzzle_id: str | None, options: Mapping[str, Any]
) -> Finder:
    if game is None and (suite is not None or options):
        raise UsageError("--suite and -o need --game.")
    games = [configured_game(each, options) for each in ([game] if game else registry().games())]
    if suite is None and puzzle_id is None:
        return Finder(games, lambda game: game.known_puzzles())
    puzzles: dict[str, Sequence[Puzzle]] = {
        each.name: each.known_puzzles() if suite is None else load_suite(each, suite) for each in games
    }
    if puzzle_id is not None:
        ids = [puzzle.id for group in puzzles.values() for puzzle in group]
        if puzzle_id not in ids:
            raise UsageError(unknown("puzzle", puzzle_id, ids))
        puzzles = {name: [p for p in group if p.id == puzzle_id] for name, group in puzzles.items()}
    games = [each for each in games if puzzles[each.name]]
    is_told = all(len(puzzles[each.name]) == 1 for each in games)
    return Finder(games, lambda game: puzzles[game.name], is_told)


def _verify(found: Found, checks: Checks) -> Verified:
    if found.problem:
        verdict = illegal(found.problem)
    else:
        assert found.game and found.puzzle
        verdict = verify_text(found.game, found.puzzle, found.text, checks, found.format)
    game, puzzle = found.game.name if found.game else None, found.puzzle.id if found.puzzle else None
    return Verified(found.path, found.index, game, puzzle, verdict)
