"""The reaction lab as a game, with its options."""

import functools
import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import attrs
from attrs.validators import ge

from wbench import (
    Call,
    Checks,
    Game,
    Image,
    Objective,
    PlayStyle,
    Published,
    Puzzle,
    Session,
    UsageError,
    Verdict,
    option,
)
from wbench_reaction_lab.formats.campaign import CampaignFormat
from wbench_reaction_lab.formats.measurements import Columns
from wbench_reaction_lab.formats.table import read_table
from wbench_reaction_lab.model.puzzles import (
    PRESETS,
    REACTIONS,
    WELLS_PER_PLATE,
    Budget,
    instance,
    is_secret,
    make_budget,
)
from wbench_reaction_lab.model.sheet import Campaign, Well
from wbench_reaction_lab.scoring import last_campaign, published

MAX_INSTANCES = 100_000
_SECRET_BITS = 53  # Tools that hold JSON numbers as doubles, such as jq, keep this many.
# How a table is read shows in its puzzle, and runs on different puzzles never rank together.
_reading_option = functools.partial(option, changes_task=False)


@attrs.frozen
class ReactionLab(Game[Campaign]):
    """Share 96 wells among twelve amide couplings, then nominate a condition for each."""

    name = "reaction_lab"
    title = "Reaction lab"
    objectives = (
        Objective("mean_yield", higher_is_better=True),
        Objective("wells"),
        Objective("recipe_cost"),
    )
    suites = PRESETS
    format = CampaignFormat()
    baseline = "bayes"
    unseen_options: ClassVar[Mapping[str, Any]] = {"secret": True}
    ranking = ("score", "expected_score")

    plates: int | None = option(None, "Plates in the budget. By default, one for each reaction.")
    wells: int = option(WELLS_PER_PLATE, "Wells on a plate.")
    baseline_wells: int | None = option(
        None, "Random search's wells for each reaction. By default, an even share of the budget."
    )
    instances: int = option(25, "Puzzles in a simulated suite.", ge(1), changes_task=False)
    secret: bool = option(
        False, "Draw the instances from a new secret seed, which the run records.", changes_task=False
    )
    secret_seed: int | None = option(
        None, "An earlier run's secret seed, to play its instances.", ge(0), secret=True
    )
    reaction: tuple[str, ...] = _reading_option(
        (), "A table's columns that name the reaction, if it has several."
    )
    conditions: tuple[str, ...] = _reading_option((), "A table's columns that make up a condition.")
    yield_: str | None = _reading_option(None, "A table's column of yields. By default, yield.")
    scale: Literal["percent", "fraction"] | None = _reading_option(
        None, "A table's yield scale. By default, percent."
    )
    cost: str | None = _reading_option(None, "A table's column of each condition's cost.")
    labels: tuple[str, ...] = _reading_option(
        (), "A table's further columns to show on the sheet, such as SMILES."
    )
    noise: bool | None = option(None, "Add the simulator's noise and failed wells to a table's yields.")
    sheet: str | None = _reading_option(
        None, "A workbook's sheet. By default, the one with the named columns."
    )
    replicates: bool = _reading_option(
        False, "In a table of one reaction, average the rows that share a condition."
    )

    def __attrs_post_init__(self) -> None:
        self._budget(REACTIONS)
        if self.instances > MAX_INSTANCES:
            raise ValueError(f"instances is past the limit of {MAX_INSTANCES:,}.")

    @property
    def style(self) -> PlayStyle:
        return PlayStyle(ended_by="agent")

    def task_options(self) -> dict[str, Any]:
        """Spelling out a default, such as `plates=12`, leaves the task as it is."""
        usual: dict[str, Any] = {"noise": False}
        if not self._is_for_table:
            usual |= {
                "plates": REACTIONS,
                "baseline_wells": make_budget(REACTIONS, self.plates, self.wells, None).baseline_wells,
            }
        return {key: value for key, value in super().task_options().items() if usual.get(key) != value}

    def secrets(self, puzzle: Puzzle) -> Sequence[str]:
        return [str(puzzle.data["seed"])] if is_secret(puzzle) else []

    def settled(self) -> Self:
        if self.secret and self.secret_seed is None:
            return attrs.evolve(self, secret_seed=secrets.randbits(_SECRET_BITS))
        return self

    def puzzles(self, suite: str) -> Sequence[Puzzle]:
        if self._is_for_table:
            raise UsageError(f"The suite {suite} is simulated. A table's options need --suite FILE.csv.")
        if self.secret and self.secret_seed is None:
            raise UsageError("Secret instances are drawn when a run starts. Give its -o secret_seed=N.")
        budget = self._budget(REACTIONS)
        return [instance(suite, number, budget, self.secret_seed) for number in range(1, self.instances + 1)]

    def known_puzzles(self) -> Sequence[Puzzle]:
        return [] if self._is_for_table else super().known_puzzles()

    def read_suite(self, path: Path) -> Sequence[Puzzle]:
        if self._is_secret:
            raise UsageError("Secret seeds are for the simulator. --seed changes a table's draws.")
        columns = Columns(
            reaction=self.reaction,
            conditions=self.conditions,
            yield_=self.yield_ or "yield",
            scale=self.scale,
            cost=self.cost,
            labels=self.labels,
            sheet=self.sheet,
            has_replicates=self.replicates,
        )
        return [read_table(path, columns, self._budget, bool(self.noise))]

    def warm_up(self) -> None:
        from wbench_reaction_lab.sim.lab import warm_up

        warm_up()

    def start(self, puzzle: Puzzle, seed: int) -> Session[Campaign]:
        from wbench_reaction_lab.play.session import LabSession

        return LabSession(puzzle, seed)

    def verify(self, puzzle: Puzzle, solution: Campaign, checks: Checks) -> Verdict:
        from wbench_reaction_lab.sim.verify import verify

        return verify(puzzle, solution)

    def reward(self, puzzle: Puzzle, verdicts: Sequence[Verdict]) -> float:
        """The nominations' true mean yield over the oracle's. Unlike the score, it needs no clipping."""
        verdict = last_campaign(verdicts)
        return verdict.details["expected_yield"] / verdict.details["oracle"] if verdict else 0.0

    def calls_for(self, puzzle: Puzzle, solution: Campaign) -> Sequence[Call]:
        plates = [Call("run_plate", {"wells": _arguments(wells)}) for wells in solution.plates]
        return [*plates, Call("nominate", {"nominations": _arguments(solution.nominations)})]

    def published(self) -> Published:
        return published()

    def draw(self, puzzle: Puzzle, solution: Campaign | None) -> Sequence[Image]:
        from wbench_reaction_lab.drawing import draw

        return draw(puzzle, solution)

    @property
    def _is_for_table(self) -> bool:
        given = (self.reaction, self.conditions, self.yield_, self.scale, self.cost, self.labels)
        return any(given) or self.replicates or self.sheet is not None or self.noise is not None

    @property
    def _is_secret(self) -> bool:
        return self.secret or self.secret_seed is not None

    def _budget(self, reactions: int) -> Budget:
        return make_budget(reactions, self.plates, self.wells, self.baseline_wells)


def _arguments(wells: Sequence[Well]) -> list[dict[str, object]]:
    return [{"reaction": well.reaction, "condition": list(well.condition)} for well in wells]
