"""The game and its options."""

import csv
import importlib.util
import itertools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal

import attrs
from attrs.validators import gt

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
    Verdict,
    option,
)
from wbench_sparc.drawing import Style, board_svg
from wbench_sparc.formats.records import board_of
from wbench_sparc.formats.reply import ReplyFormat
from wbench_sparc.model.board import Line, board_from_text
from wbench_sparc.model.walk import OFFSETS
from wbench_sparc.play.prompts import Prompt, Wording
from wbench_sparc.suites import DATA, SUITES, load, offline_puzzles, read_file

_SMALLEST_BOARD = "S E +\n+ N +\n+ + +"


@attrs.frozen
class Sparc(Game[Line]):
    """SPaRC: draw one line through a Witness-style board that satisfies every symbol.

    The reward is 1 for a solved puzzle and otherwise 0.
    """

    name = "sparc"
    title = "SPaRC"
    objectives = (Objective("path_length"),)
    suites = SUITES
    format = ReplyFormat()
    baseline = "shortest"
    spread_by = "level"

    mode: Literal["single_shot", "step"] = option(
        "single_shot", "single_shot: the whole line in one reply. step: a step a reply."
    )
    backtracking: bool = option(False, "In step play, a step can be taken back.")
    max_steps: int = option(100, "The most steps in step play.", gt(0))
    picture: Literal["none", Style] = option(
        "none", "A picture in place of the text grid: plain, marked, coordinates or labelled."
    )
    prompt: Wording = option(
        "wbench", "Ours, or one from sparc-puzzle: official, paper or prompt_engineering."
    )

    def __attrs_post_init__(self) -> None:
        if self.backtracking and self.mode != "step":
            raise ValueError("backtracking needs mode=step.")
        if self.prompt == "prompt_engineering" and (self.mode == "step" or self.picture == "none"):
            raise ValueError("prompt=prompt_engineering needs a picture and mode=single_shot.")

    @property
    def style(self) -> PlayStyle:
        return PlayStyle("text", "fresh" if self.mode == "step" else "kept", "rules")

    def task_options(self) -> dict[str, Any]:
        options = super().task_options()
        if self.mode != "step":
            options.pop("max_steps", None)
        return options

    def puzzles(self, suite: str) -> Sequence[Puzzle]:
        return load(suite)

    def read_suite(self, path: Path) -> Sequence[Puzzle]:
        return read_file(path)

    def known_puzzles(self) -> Sequence[Puzzle]:
        return offline_puzzles()

    def warm_up(self) -> None:
        from wbench_sparc.sim.verify import verify

        self._prompt().check()  # Not in `check_ready`, since a stored run is rescored without its prompts.
        verify(board_from_text(_SMALLEST_BOARD), ((0, 0), (1, 0)))

    def warm_ups(self, purpose: Literal["search", "all"]) -> Sequence[Callable[[], object]]:
        return [_warm_up_solver_and_stepping, self.warm_up]

    def start(self, puzzle: Puzzle, seed: int) -> Session[Line]:
        from wbench_sparc.play.session import SingleShot, Stepwise

        return (Stepwise if self.mode == "step" else SingleShot)(puzzle, self._prompt())

    def verify(self, puzzle: Puzzle, solution: Line, checks: Checks) -> Verdict:
        from wbench_sparc.sim.verify import verify

        return verify(board_of(puzzle), solution)

    def calls_for(self, puzzle: Puzzle, solution: Line) -> Sequence[Call]:
        if self.mode != "step":
            return [Call("reply", {"text": self.format.write(solution, puzzle)})]
        moves = ((x - from_x, y - from_y) for (from_x, from_y), (x, y) in itertools.pairwise(solution))
        steps = itertools.takewhile(OFFSETS.__contains__, moves)
        return [Call("reply", {"text": f"Final: {OFFSETS.index(step)}"}) for step in steps]

    def published(self) -> Published:
        with (DATA / "published.csv").open(encoding="utf-8", newline="") as file:
            table = {row.pop("agent"): row for row in csv.DictReader(file)}
        subsets = {agent: int(size) for agent, row in table.items() if (size := row.pop("subset"))}
        notes = {agent: note for agent, row in table.items() if (note := row.pop("note"))}
        rows = {
            agent: {metric: float(value) for metric, value in row.items() if value}
            for agent, row in table.items()
        }
        source = "Kaesberg et al. (2025), and the report of sparc-puzzle 0.7.0; both with the paper's prompt"
        return Published(source, "test", rows=rows, options={"prompt": "paper"}, notes=notes, subsets=subsets)

    def draw(self, puzzle: Puzzle, solution: Line | None) -> Sequence[Image]:
        from wbench_sparc.sim.verify import find_fault

        board = board_of(puzzle)
        fault = None if solution is None else find_fault(board, solution)
        if fault:
            caption = fault.message
        else:
            caption = f"Solved in {len(solution)} points." if solution else "The board."
        return [board_svg(board, solution or (), fault, caption)]

    def _prompt(self) -> Prompt:
        picture = None if self.picture == "none" else self.picture
        return Prompt(self.prompt, self.mode == "step", self.backtracking, self.max_steps, picture)


def _warm_up_solver_and_stepping() -> None:
    from wbench_sparc.sim.solver import shortest_solution

    shortest_solution(board_from_text(_SMALLEST_BOARD))
    if importlib.util.find_spec("gymnasium"):
        import gymnasium

        environments = gymnasium.make_vec("wbench_sparc.gym:wbench/SpatialGym-v0")
        environments.reset()
        environments.step([0])
