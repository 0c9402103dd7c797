"""Verifying solution files."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import attrs

from wbench._contract.cpus import cpu_count
from wbench._contract.formats import Skipped
from wbench._contract.game import Game, illegal, verify_text
from wbench._contract.records import Checks, Verdict
from wbench._scoring.placing import NearestRecord, Place, nearest_record, place
from wbench._solutions.finder import SolutionText
from wbench._solutions.reading import read_solutions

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
    """Verify files, folders and runs, as `wbench verify` does. Verdicts come in order, as they are ready."""
    solutions = list(read_solutions(*paths, game=game, suite=suite, puzzle=puzzle, game_options=game_options))
    jobs = jobs or cpu_count()

    def verify_one(found: SolutionText) -> Verified:
        threads = max(1, jobs // len(solutions))
        return _verify(found, Checks(quick, threads, wide_limits=found.run_author is None))

    verified_count = 0
    skipped: list[tuple[str, Verified]] = []
    pool = ThreadPoolExecutor(jobs)
    try:
        verdicts = (pool.map if min(jobs, len(solutions)) > 1 else map)(verify_one, solutions)
        for found, verified in zip(solutions, verdicts, strict=True):
            if isinstance(found.problem, Skipped):
                skipped.append((found.problem.kind, verified))
            else:
                verified_count += 1
                yield verified
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    if not verified_count:  # An empty success would hide that nothing was verified.
        yield from (verified for _, verified in skipped)
        return
    for kind, count in Counter(kind for kind, _ in skipped).items():
        _log.warning("%s skipped: %d.", kind[:1].upper() + kind[1:], count)


def _verify(found: SolutionText, checks: Checks) -> Verified:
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
