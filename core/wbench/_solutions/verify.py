"""Verifying solution files."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import attrs

from wbench._contract.errors import UsageError, unknown
from wbench._contract.formats import Skipped
from wbench._contract.game import Game, illegal, load_suite, verify_text
from wbench._contract.records import Checks, Puzzle, Verdict
from wbench._episode.workers import cpu_count
from wbench._registry import configured_game, registry
from wbench._scoring.placing import NearestRecord, Place, nearest_record, place
from wbench._solutions.finder import Finder, Found

_log = logging.getLogger("wbench")


@attrs.frozen
class Verified:
    """The verdict on the solution at `index` in a file. `game` and `puzzle` are None if none was found.

    Attributes:
        frontier: Where the score stands against the reference and the published points. None without a
            reference, for a solution that may not be a new point, and for a new one after a quick check.
        nearest_record: None without a reference, and for a solution that may not be a new point.
    """

    path: Path
    index: int
    game: str | None
    puzzle: str | None
    verdict: Verdict
    frontier: Place | None = None
    nearest_record: NearestRecord | None = None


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
    if finder.assumed == "always" and puzzle is None and [is_named for _, is_named in files] != [True]:
        # Among files that are named for their puzzles, as in a save folder, the rest are for other puzzles.
        is_save_folder = any(finder.is_named_for_a_puzzle(file) for file, _ in files)
        finder.assumed = "never" if is_save_folder else "without_clues"
    jobs = jobs or cpu_count()
    checks = Checks(quick, threads=max(1, jobs // max(1, len(files))), wide_limits=True)

    def verify_file(file: tuple[Path, bool]) -> list[tuple[Found, Verified]]:
        return [(found, _verify(found, checks)) for found in finder.solutions(*file)]

    passed_over = verified_count = 0
    skipped: list[tuple[str, Verified]] = []
    pool = ThreadPoolExecutor(jobs)
    try:
        for in_file in (pool.map if min(jobs, len(files)) > 1 else map)(verify_file, files):
            passed_over += not in_file
            for found, verified in in_file:
                if isinstance(found.problem, Skipped):
                    skipped.append((found.problem.kind, verified))
                else:
                    verified_count += 1
                    yield verified
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    if passed_over == len(files):
        raise UsageError(f"No solution files in {', '.join(map(str, paths))}.")
    if passed_over:
        _log.warning("Files passed over as no solutions: %d.", passed_over)
    if not verified_count:  # An empty success would hide that nothing was verified.
        yield from (verified for _, verified in skipped)
        return
    for kind, count in Counter(kind for kind, _ in skipped).items():
        _log.warning("%s skipped: %d.", kind[:1].upper() + kind[1:], count)


def make_finder(
    game: str | Game | None, suite: str | Path | None, puzzle_id: str | None, options: Mapping[str, Any]
) -> Finder:
    """A finder that takes every file to be for the named puzzle, or for a suite's only one."""

    def known(game: Game) -> Sequence[Puzzle]:
        return game.known_puzzles()

    candidates = _candidates(game, suite, options)
    games = [each for each, _ in candidates]
    if suite is None and puzzle_id is None:
        return Finder(games, known)
    puzzles = {each.name: listed or each.known_puzzles() for each, listed in candidates}
    if puzzle_id is not None:
        ids = [puzzle.id for group in puzzles.values() for puzzle in group]
        if puzzle_id not in ids:
            reasons = filter(None, (each.why_missing(puzzle_id) for each in games))
            raise UsageError(next(reasons, None) or unknown("puzzle", puzzle_id, ids))
        puzzles = {name: [p for p in group if p.id == puzzle_id] for name, group in puzzles.items()}
        games = [each for each in games if puzzles[each.name]]
    is_single = all(len(puzzles[each.name]) == 1 for each in games)
    others = [known] if puzzle_id is None else []
    return Finder(games, lambda each: puzzles[each.name], *others, assumed="always" if is_single else "never")


def _candidates(
    game: str | Game | None, suite: str | Path | None, options: Mapping[str, Any]
) -> list[tuple[Game, Sequence[Puzzle]]]:
    """The named game, or else each that takes the options and the suite; with the suite's puzzles, if any."""
    games = []
    refusals = []
    for each in [game] if game else registry().games():
        try:
            configured = configured_game(each, options)
            games.append((configured, () if suite is None else load_suite(configured, suite)))
        except UsageError as refusal:
            if game:
                raise
            refusals.append(f"As {each}: {refusal}")
    if not games:
        raise UsageError(" ".join(["No game takes these options and this suite. Give --game.", *refusals]))
    return games


def _verify(found: Found, checks: Checks) -> Verified:
    game, puzzle = found.game, found.puzzle
    about = found.path, found.index, game.name if game else None, puzzle.id if puzzle else None
    if found.problem:
        return Verified(*about, illegal(found.problem))
    assert game and puzzle and found.format
    verdict = verify_text(game, puzzle, found.text, checks, found.format)
    if not checks.quick and place(game, puzzle, verdict) == "new":
        verdict = game.confirm(puzzle, found.format.read(found.text, puzzle), verdict)
    if game.secrets(puzzle):
        message, details = game.redact(puzzle, [verdict.message, verdict.details])
        verdict = attrs.evolve(verdict, message=message, details=details)
    frontier, reference = place(game, puzzle, verdict), game.reference_for(puzzle)
    if not (frontier and reference and verdict.score):
        return Verified(*about, verdict)
    is_unproven = checks.quick and frontier == "new"
    return Verified(
        *about, verdict, None if is_unproven else frontier, nearest_record(game, reference, verdict.score)
    )
