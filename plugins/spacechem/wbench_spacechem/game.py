"""The game and its options."""

import sys
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import Literal

import attrs
from attrs.validators import ge, le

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
from wbench_spacechem.formats import exports, puzzles, reference
from wbench_spacechem.formats.files import ExportFormat, defense_refusal, legal_factory
from wbench_spacechem.model.changes import changes
from wbench_spacechem.model.legality import blank, with_own_reactor
from wbench_spacechem.model.solution import OBJECTIVES, Solution
from wbench_spacechem.sim.verify import BUDGET_CYCLES, CANDIDATE_BUDGET_CYCLES, CANDIDATE_RUNS, judge

_ASSISTED_MINUTES = 60
_CYCLE_RANGE = (ge(1), le(10**12))


@attrs.frozen
class SpaceChem(ParetoGame[Solution]):
    """SpaceChem: program reactors and pipe them together, in few cycles, reactors and symbols."""

    name = "spacechem"
    title = "SpaceChem"
    version = "3"
    objectives = OBJECTIVES
    suites = puzzles.SUITES
    format = ExportFormat()
    spread_by = "difficulty"
    examples = Path(__file__).parent / "data" / "examples"

    assisted: bool = option(
        False, "Show the community's records, allow 60 minutes and add the profiler.", assists=True
    )
    search: bool = option(False, "Give the agent the tool improve: a local search from its own solutions.")
    pictures: Literal["never", "on_request", "always"] = option(
        "on_request", "When an agent gets pictures: never (for text-only models), on_request or always."
    )
    max_cycles: int = option(100_000_000, "The most cycles that verification allows.", *_CYCLE_RANGE)
    play_cycles: int = option(1_000_000, "The most cycles of a run during play.", *_CYCLE_RANGE)
    archive: Path | None = option(
        None, "A checkout of spacechem-archive, for a newer reference.", changes_task=False
    )

    @property
    def style(self) -> PlayStyle:
        return PlayStyle(ended_by="clock")

    def minutes(self, puzzle: Puzzle) -> float | None:
        return _ASSISTED_MINUTES if self.assisted else puzzle.minutes

    def puzzles(self, suite: str) -> Sequence[Puzzle]:
        return puzzles.suite(suite)

    def known_puzzles(self) -> Sequence[Puzzle]:
        return [puzzle for name in ("all", *puzzles.GENERATED_SUITES) for puzzle in puzzles.suite(name)]

    def why_missing(self, puzzle_id: str) -> str | None:
        is_defense = puzzle_id in puzzles.DEFENSE_LEVELS or puzzle_id.endswith("_boss")  # By name or by id.
        return str(defense_refusal(puzzle_id)) if is_defense else None

    def read_suite(self, path: Path) -> Sequence[Puzzle]:
        return puzzles.read_suite(path, self)

    def start(self, puzzle: Puzzle, seed: int) -> Session[Solution]:
        from wbench_spacechem.play.session import SpaceChemSession

        records = None
        if self.assisted:
            known = self.reference_for(puzzle)
            records = known.frontier if known else ()
        return SpaceChemSession(
            self,
            puzzle,
            seed,
            offers_search=self.search,
            max_cycles=min(self.play_cycles, self.max_cycles),
            pictures=self.pictures,
            records=records,
        )

    def start_search(
        self, puzzle: Puzzle, starts: Sequence[Start[Solution]], seed: int, known: Sequence[Score]
    ) -> Search[Solution]:
        from wbench_spacechem.search.searching import ReactorSearch

        return ReactorSearch(puzzles.level_of(puzzle), starts, seed, known, self.max_cycles)

    def calls_for(self, puzzle: Puzzle, solution: Solution) -> Sequence[Call]:
        return [Call("load_solution", {"export": exports.write(solution)}), Call("run")]

    def verify(self, puzzle: Puzzle, solution: Solution, checks: Checks) -> Verdict:
        factory = legal_factory(puzzles.level_of(puzzle), solution)
        budget = None if checks.quick else BUDGET_CYCLES
        return judge(factory, self.max_cycles, budget).verdict(solution.claimed)

    def confirm(self, puzzle: Puzzle, solution: Solution, verdict: Verdict) -> Verdict:
        level = puzzles.level_of(puzzle)
        if level.is_random:
            cycles = int((verdict.score or {})["cycles"])
            budget = min(CANDIDATE_RUNS * cycles, CANDIDATE_BUDGET_CYCLES)
            judgement = judge(legal_factory(level, solution), self.max_cycles, budget)
            if budget < CANDIDATE_BUDGET_CYCLES:
                judgement = judgement.without_a_last_resort()
            verdict = judgement.verdict(solution.claimed)
            if judgement.precognition and judgement.precognition.is_precognitive is None:
                return _with_standing(verdict, "undecided", "It earns no new frontier point.")
        if verdict.counts and level.terrain_is_incomplete and not solution.has_players_map:
            doubt = "this level's terrain is incomplete here, so the layout may be illegal there"
            return _with_standing(verdict, "unconfirmed", f"Unconfirmed in the game: {doubt}.")
        return verdict

    def solution_key(self, puzzle: Puzzle, solution: Solution) -> Hashable:
        return with_own_reactor(puzzles.level_of(puzzle), solution).key

    def warm_up(self) -> None:
        from wbench.jit import side_by_side

        side_by_side(*(self.warm_ups("search") if self.search else _simulator_warm_ups()))

    def warm_ups(self, purpose: Literal["search", "all"]) -> Sequence[Callable[[], object]]:
        from wbench_spacechem.search.walks import warm_search

        of_search = [warm_search, *_simulator_warm_ups()]
        if purpose == "search":
            return of_search
        from wbench_spacechem.generator.planting import warm_planting
        from wbench_spacechem.generator.production import warm_balancing

        return [warm_planting, *of_search, warm_balancing]

    def reference(self) -> Reference:
        return reference.read_archive(self.archive) if self.archive else reference.bundled()

    def published(self) -> Published:
        return reference.published()

    def draw(self, puzzle: Puzzle, solution: Solution | None) -> Sequence[Image]:
        from wbench_spacechem.drawing.pictures import draw

        level = puzzles.level_of(puzzle)
        return draw(legal_factory(level, solution or blank(level)))

    def show_changes(self, puzzle: Puzzle, new: Solution, old: Solution) -> Observation:
        from wbench_spacechem.drawing.pictures import draw_changes

        now, then = (legal_factory(puzzles.level_of(puzzle), each) for each in (new, old))
        lines, cells = changes(now, then)
        return Observation("\n".join(lines) or "The two are the same.", tuple(draw_changes(now, cells)))

    def save_folders(self) -> Sequence[Path]:
        import platformdirs

        shared, folder = Path.home() / ".local/share", "Zachtronics Industries/SpaceChem/save"
        if sys.platform == "win32":
            return [platformdirs.user_data_path() / folder]
        if sys.platform == "darwin":
            # The Community Edition writes it in lower case, which on most Macs is the same folder.
            usual, lower = shared / folder, shared / folder.lower()
            is_same = usual.exists() and lower.exists() and usual.samefile(lower)
            return [usual] if is_same else [usual, lower]
        proton = "Steam/steamapps/compatdata/92800/pfx/drive_c/users/steamuser/AppData/Local"
        return [shared / folder, shared / proton / folder]

    def trace(self, puzzle: Puzzle, solution: Solution, max_frames: int) -> Trace:
        from wbench_spacechem.drawing.pictures import trace

        return trace(legal_factory(puzzles.level_of(puzzle), solution), max_frames)


def _simulator_warm_ups() -> list[Callable[[], object]]:
    from wbench_spacechem.sim.precognition import warm_trials
    from wbench_spacechem.sim.simulation import warm_simulator

    return [warm_simulator, warm_trials]


def _with_standing(verdict: Verdict, standing: Literal["undecided", "unconfirmed"], note: str) -> Verdict:
    return attrs.evolve(verdict, standing=standing, message=f"{verdict.message} {note}".lstrip())
