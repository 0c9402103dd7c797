"""The game and its options. Modules that need numba are imported when they are first used."""

from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import Any, Literal

import attrs

from wbench import (
    Call,
    Checks,
    Image,
    Observation,
    ParetoGame,
    PlayStyle,
    Published,
    Puzzle,
    Reference,
    Score,
    Search,
    Session,
    Start,
    Trace,
    Verdict,
    option,
)
from wbench_tis100 import scoring
from wbench_tis100.formats import slots
from wbench_tis100.formats.save import SaveFormat
from wbench_tis100.formats.suites import read_generated
from wbench_tis100.model import puzzles
from wbench_tis100.model.program import OBJECTIVES, Program
from wbench_tis100.model.puzzles import Board
from wbench_tis100.model.rules import Kind
from wbench_tis100.model.seeds import LEADERBOARD_TESTS, SeedPlan, episode_plan, leaderboard_plan, parse_seeds

ASSISTED_MINUTES = 60
_COUNTS = ("random_ran", "random_passed", "seeds_used")


def _valid_seeds(game: Any, field: Any, text: str) -> None:
    parse_seeds(text)


def _existing(game: Any, field: Any, path: Path) -> None:
    if not path.exists():
        raise ValueError(f"the {field.name} {path} does not exist.")


def _is_generated(path: Path) -> bool:
    return path.suffix.lower() != ".lua" and not path.is_dir()


@attrs.frozen
class Tis100(ParetoGame[Program]):
    """Program a grid of assembly nodes in the fewest cycles, nodes and instructions."""

    name = "tis100"
    title = "TIS-100"
    version = "3"
    objectives = OBJECTIVES
    suites = puzzles.SUITES
    format = SaveFormat()
    ranking = ("puzzles_with_new_frontier_points", "new_frontier_points", "record_proximity")
    spread_by = "difficulty"
    examples = Path(__file__).parent / "data" / "examples"

    assisted: bool = option(
        False, "Show the community's records, allow 60 minutes and add the profiler.", assists=True
    )
    search: bool = option(False, "Add the tool improve, a local search from the agent's own programs.")
    seeds: str | None = option(
        None, "Verify on the random seeds A..B, all of them, in place of the leaderboard's.", _valid_seeds
    )
    archive: Path | None = option(
        None,
        "A checkout of the community leaderboard, to score against newer records.",
        _existing,
        changes_task=False,
    )
    engine: Path | None = option(
        None, "Your build of libTIS100, to check every verdict against.", _existing, runs_code=True
    )

    @property
    def style(self) -> PlayStyle:
        return PlayStyle(ended_by="clock")

    def puzzles(self, suite: str) -> Sequence[Puzzle]:
        return puzzles.suite(suite)

    def read_suite(self, path: Path) -> Sequence[Puzzle]:
        from wbench_tis100.sandbox.lua import read_specs

        return read_generated(path, self) if _is_generated(path) else read_specs(path)

    def puzzle_beside(self, path: Path) -> Puzzle | None:
        from wbench_tis100.sandbox.lua import read_spec_of_save

        return read_spec_of_save(path)

    def save_folders(self) -> Sequence[Path]:
        return slots.save_folders()

    def minutes(self, puzzle: Puzzle) -> float | None:
        return ASSISTED_MINUTES if self.assisted else puzzle.minutes

    def check_ready(self) -> None:
        if self.engine:
            from wbench_tis100.sandbox.engine import check_library

            check_library(self.engine)

    def warm_up(self) -> None:
        """Compile the kernels. A puzzle's generator is compiled for its briefing, also off the clock."""
        puzzle = puzzles.built_in()[0]
        [example] = self.examples.glob(f"{puzzle.id}.*")
        program = self.format.read(example.read_text(encoding="utf-8"), puzzle)
        verdict = Tis100(seeds="0").verify(puzzle, program, Checks())
        if self.search:
            self.start_search(puzzle, [Start(program, verdict)], 0, ()).advance(1)

    def warm_ups(self, purpose: Literal["search", "all"]) -> Sequence[Callable[[], object]]:
        from wbench_tis100.generator.families import folding
        from wbench_tis100.search.search import warm_up_runner, warm_up_walk
        from wbench_tis100.testgen import generate

        of_search = [warm_up_walk, warm_up_runner, self.warm_up]
        return [*of_search, generate.warm_up, folding.warm_up] if purpose == "all" else of_search

    def start(self, puzzle: Puzzle, seed: int) -> Session[Program]:
        from wbench_tis100.play.session import Tis100Session

        community = None
        if self.assisted:
            reference = self.reference_for(puzzle)
            community = reference.frontier if reference else ()
        return Tis100Session(self, puzzle, seed, community, self.search)

    def start_search(
        self, puzzle: Puzzle, starts: Sequence[Start[Program]], seed: int, known: Sequence[Score]
    ) -> Search[Program]:
        from wbench_tis100.search.search import Tis100Search

        return Tis100Search(puzzle, starts, seed, known)

    def calls_for(self, puzzle: Puzzle, solution: Program) -> Sequence[Call]:
        return [Call("load_program", {"program": self.format.write(solution, puzzle)}), Call("run")]

    def solution_key(self, puzzle: Puzzle, solution: Program) -> Hashable:
        return solution.key

    def verify(self, puzzle: Puzzle, solution: Program, checks: Checks) -> Verdict:
        from wbench_tis100.sim.random_tests import default_test_count

        board = Board.of(puzzle)
        if checks.quick:
            plan = SeedPlan()
        elif self.seeds:
            plan = parse_seeds(self.seeds)
        elif checks.wide_limits:
            plan = leaderboard_plan(board, default_test_count(board))
        else:
            plan = episode_plan(puzzle.id, board, default_test_count(board))
        if checks.until_flagged:
            plan = attrs.evolve(plan, passes_to_stop=0)
        return self._verify(puzzle, solution, plan, checks)

    def confirm(self, puzzle: Puzzle, solution: Program, verdict: Verdict) -> Verdict:
        """A new frontier point must pass all of the leaderboard's tests, however long they take."""
        has_run_all = not self.seeds and verdict.details.get("seeds_used") == LEADERBOARD_TESTS
        if has_run_all or puzzle.reference:  # A generated puzzle has no leaderboard.
            return verdict
        plan = leaderboard_plan(Board.of(puzzle), budget=None)
        if not self.seeds and verdict.standing == "clean" and Board.of(puzzle).has(Kind.INPUT):
            rest = self._verify(puzzle, solution, plan.after(verdict.details["seeds_used"]), Checks())
            if rest.status == "passed" and rest.standing == "clean":
                counts = {name: verdict.details[name] + rest.details[name] for name in _COUNTS}
                return attrs.evolve(rest, message="", details={**rest.details, **counts})
        confirmed = self._verify(puzzle, solution, plan, Checks())
        if not self.seeds:
            return confirmed
        # The counts stay those of the seeds that the user asked for.
        message = (
            confirmed.message and f"As a would-be new point, on the leaderboard's seeds: {confirmed.message}"
        )
        details = {**verdict.details, "confirmation": dict(confirmed.details)}
        return attrs.evolve(confirmed, message=message, details=details)

    def _verify(self, puzzle: Puzzle, solution: Program, plan: SeedPlan, checks: Checks) -> Verdict:
        from wbench_tis100.generator.specs import write_spec
        from wbench_tis100.sandbox.engine import cross_check
        from wbench_tis100.sim.verify import verify

        verdict = verify(puzzle, solution, plan, checks.threads, checks.wide_limits)
        if self.engine is None:
            return verdict
        used = plan.first(verdict.details.get("seeds_used", 0))
        if "graph" in puzzle.data:  # The engine can draw its tests only from a spec.
            puzzle = attrs.evolve(puzzle, data={**puzzle.data, "lua": write_spec(puzzle)})
        return cross_check(self.engine, puzzle, solution, verdict, used, checks.threads)

    def reward(self, puzzle: Puzzle, verdicts: Sequence[Verdict]) -> float:
        """A program that is too slow to be tested in full earns as little as one that is rarely wrong."""
        doubted = [attrs.evolve(v, standing="tainted") if v.standing == "undecided" else v for v in verdicts]
        return super().reward(puzzle, doubted)

    def reference(self) -> Reference:
        return scoring.archive_reference(self.archive) if self.archive else scoring.shipped_reference()

    def published(self) -> Published:
        return scoring.published()

    def draw(self, puzzle: Puzzle, solution: Program | None) -> Sequence[Image]:
        from wbench_tis100.drawing.board import draw_board

        return [draw_board(puzzle, solution)]

    def show_changes(self, puzzle: Puzzle, new: Program, old: Program) -> Observation:
        from wbench_tis100.play.views import describe_changes

        return Observation(describe_changes(new, old))

    def trace(self, puzzle: Puzzle, solution: Program, max_frames: int) -> Trace:
        from wbench_tis100.drawing.trace import record_trace

        return record_trace(puzzle, solution, max_frames)
