"""Verifying solution files."""

import logging
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from wbench._contract.cpus import cpu_count, in_threads
from wbench._contract.formats import Skipped
from wbench._contract.frontier import covers, holds_records
from wbench._contract.game import Game, illegal, verify_text
from wbench._contract.records import Checks, Verdict
from wbench._scoring.placing import NearestRecord, Place, nearest_record, place
from wbench._solutions.finder import SolutionText
from wbench._solutions.reading import read_solutions

_log = logging.getLogger("wbench")
_Task = tuple[str, str] | None


@attrs.frozen
class Verified:
    """The verdict on the solution at `index` in a file. `game` and `puzzle` are None if none was found.

    Attributes:
        frontier: Where the score stands against the reference and the published points. None without a
            reference, for a solution that may not be a new point, and for a new one after a quick check.
        nearest_record: None without a reference, and for a solution that may not be a new point.
        beaten_by: Another file of the same call that dominates a score which would else be new.
        has_records: False for a generated puzzle, whose reference is only what its generator found.
    """

    path: Path
    index: int
    game: str | None
    puzzle: str | None
    verdict: Verdict
    frontier: Place | None = None
    nearest_record: NearestRecord | None = None
    beaten_by: Path | None = None
    has_records: bool = True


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
    skipped = Counter(found.problem.kind for found in solutions if isinstance(found.problem, Skipped))
    if skipped.total() < len(solutions):  # Else an empty success would hide that nothing was verified.
        solutions = [found for found in solutions if not isinstance(found.problem, Skipped)]
    else:
        skipped.clear()
    for each in {id(f.game): f.game for f in solutions if f.game and not f.problem}.values():
        each.check_ready()
    threads = max(1, (jobs or cpu_count()) // len(solutions))

    def verify_one(found: SolutionText) -> Verified:
        return _verify(found, Checks(quick, threads, wide_limits=not found.is_played))

    yield from _among_each_other(solutions, in_threads(verify_one, solutions, jobs))
    for kind, count in skipped.items():
        _log.warning("%s skipped: %d.", kind[:1].upper() + kind[1:], count)


def _among_each_other(solutions: Sequence[SolutionText], verdicts: Iterable[Verified]) -> Iterator[Verified]:
    """A score that looks new is held back until all solutions of its puzzle have their verdicts."""
    to_come = Counter(map(_task, solutions))
    contenders: defaultdict[_Task, list[Verified]] = defaultdict(list)
    held: deque[tuple[SolutionText, Verified]] = deque()
    for found, verified in zip(solutions, verdicts, strict=True):
        to_come[_task(found)] -= 1
        if _looks_new(verified):
            contenders[_task(found)].append(verified)
        held.append((found, verified))
        while held and not (_looks_new(held[0][1]) and to_come[_task(held[0][0])]):
            first, verdict = held.popleft()
            yield _placed(first, verdict, contenders[_task(first)])


def _task(found: SolutionText) -> _Task:
    return (found.game.name, found.puzzle.digest()) if found.game and found.puzzle else None


def _looks_new(verified: Verified) -> bool:
    return verified.nearest_record is not None and verified.frontier in ("new", None)


def _placed(found: SolutionText, verified: Verified, contenders: Sequence[Verified]) -> Verified:
    if found.game and _looks_new(verified):
        score, objectives = verified.verdict.score or {}, found.game.objectives
        for other in contenders:
            if other.verdict.score != score and covers(other.verdict.score or {}, score, objectives):
                return attrs.evolve(verified, frontier="behind", beaten_by=other.path)
    return verified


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
    nearest = nearest_record(game, reference, verdict.score)
    return Verified(
        *about, verdict, None if is_unproven else frontier, nearest, has_records=holds_records(reference)
    )
