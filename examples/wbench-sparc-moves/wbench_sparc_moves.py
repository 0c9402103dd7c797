"""A format and a scorer for a game that another package owns."""

import itertools
import re
from collections.abc import Mapping, Sequence
from typing import Any

import wbench

STEPS = {"R": (1, 0), "U": (0, -1), "L": (-1, 0), "D": (0, 1)}


class MovesFormat(wbench.SolutionFormat):
    """A line as its start and a letter for each step, such as `0,4 UURRD`."""

    name = "moves"
    game = "sparc"
    suffixes = (".moves",)

    # Going through the game's own text keeps this free of the game's private classes.
    def read(self, text: str, puzzle: wbench.Puzzle) -> Any:
        match = re.fullmatch(r"\s*(\d{1,3}),(\d{1,3})\s+([RULD]*)\s*", text)
        if not match:
            raise wbench.IllegalSolution("Write the start and the steps, such as 0,4 UURRD.")
        points = [(int(match[1]), int(match[2]))]
        for dx, dy in (STEPS[letter] for letter in match[3]):
            points.append((points[-1][0] + dx, points[-1][1] + dy))
        if min(map(min, points)) < 0:
            raise wbench.IllegalSolution("The line leaves the board.")
        return wbench.registry().game("sparc").format.read(f"#### {points}", puzzle)

    def write(self, solution: Any, puzzle: wbench.Puzzle) -> str:
        answer = wbench.registry().game("sparc").format.write(solution, puzzle).rpartition("####")[2]
        points = [(int(x), int(y)) for x, y in re.findall(r"\((\d+),\s*(\d+)\)", answer)]
        letters = {step: letter for letter, step in STEPS.items()}
        steps = [(x - from_x, y - from_y) for (from_x, from_y), (x, y) in itertools.pairwise(points)]
        if not points or not letters.keys() >= set(steps):
            raise wbench.IllegalSolution("Only a connected line can be written as steps.")
        return f"{points[0][0]},{points[0][1]} {''.join(letters[step] for step in steps)}\n"


class NearMissScorer(wbench.Scorer):
    name = "near_miss"
    games = ("sparc",)

    def metrics(self, game: wbench.Game) -> Sequence[wbench.Metric]:
        return [wbench.Metric("near_miss", "A well-formed line that breaks a rule.", higher_is_better=False)]

    def score_episode(
        self, game: wbench.Game, puzzle: wbench.Puzzle, result: wbench.Result
    ) -> Mapping[str, float]:
        is_near = any(v.details.get("fully_valid_path") and not v.counts for v in result.verdicts)
        return {"near_miss": 100.0 if is_near else 0.0}


@wbench.hookimpl
def wbench_solution_formats() -> list[wbench.SolutionFormat]:
    return [MovesFormat()]


@wbench.hookimpl
def wbench_scorers() -> list[wbench.Scorer]:
    return [NearMissScorer()]
