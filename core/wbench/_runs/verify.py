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
    checks = Checks(quick, threads=max(1, jobs // max(1, len(files))), wide_limits=True)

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
    games = _candidates(game, suite, options)
    if suite is None and puzzle_id is None:
        return Finder(list(games), lambda game: game.known_puzzles())
    puzzles = {each: listed or each.known_puzzles() for each, listed in games.items()}
    if puzzle_id is not None:
        ids = [puzzle.id for group in puzzles.values() for puzzle in group]
        if puzzle_id not in ids:
            reasons = filter(None, (each.why_missing(puzzle_id) for each in games))
            raise UsageError(next(reasons, None) or unknown("puzzle", puzzle_id, ids))
        named = {each: [p for p in group if p.id == puzzle_id] for each, group in puzzles.items()}
        puzzles = {each: group for each, group in named.items() if group}
    return Finder(
        list(puzzles), puzzles.__getitem__, is_told=all(len(group) == 1 for group in puzzles.values())
    )


def _candidates(
    game: str | Game | None, suite: str | Path | None, options: Mapping[str, Any]
) -> dict[Game, Sequence[Puzzle]]:
    """The named game, or else each that takes the options and the suite; with the suite's puzzles, if any."""
    games: dict[Game, Sequence[Puzzle]] = {}
    refusals = []
    for each in [game] if game else registry().games():
        try:
            configured = configured_game(each, options)
            games[configured] = () if suite is None else load_suite(configured, suite)
        except UsageError as refusal:
            if game:
                raise
            refusals.append(f"As {each}: {refusal}")
    if not games:
        raise UsageError(" ".join(["No game takes these options and this suite. Give --game.", *refusals]))
    return games


def _verify(found: Found, checks: Checks) -> Verified:
    if found.problem:
        verdict = illegal(found.problem)
    else:
        assert found.game and found.puzzle
        verdict = verify_text(found.game, found.puzzle, found.text, checks, found.format)
    game, puzzle = found.game.name if found.game else None, found.puzzle.id if found.puzzle else None
    return Verified(found.path, found.index, game, puzzle, verdict)
