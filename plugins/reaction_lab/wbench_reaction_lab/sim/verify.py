"""Scoring a campaign from scratch."""

from collections.abc import Sequence
from statistics import fmean

import attrs
import numpy as np

from wbench import IllegalSolution, Puzzle, Verdict
from wbench.kit import plural
from wbench_reaction_lab.model.puzzles import PASS_MARK
from wbench_reaction_lab.model.sheet import Campaign, Cell
from wbench_reaction_lab.sim.lab import Lab, Reading, open_lab


@attrs.frozen
class Rerun:
    """A legal campaign, run again."""

    lab: Lab
    plates: list[list[Reading]]
    nominations: list[Cell]

    def expected_yield(self, cells: Sequence[Cell]) -> float:
        """The mean true yield of some nominations. A reaction without one counts 0."""
        return float(sum(self.lab.yields[cell] for cell in cells)) / len(self.lab.yields)

    def confirmed_yield(self) -> float:
        return sum(map(self.lab.confirm, self.nominations)) / len(self.lab.yields)

    def recipe_cost(self, cells: Sequence[Cell]) -> float:
        """The mean cost of some nominations. A reaction without one counts as the dearest condition."""
        costs = self.lab.sheet.costs
        unassigned = [max(costs)] * (len(self.lab.yields) - len(cells))
        return fmean([*(costs[cell.condition] for cell in cells), *unassigned])

    def learning_curve(self) -> list[dict[str, float]]:
        """After each plate, what nominating each reaction's best reading would have been worth."""
        best: dict[int, tuple[float, Cell]] = {}
        curve, wells = [], 0
        for plate in self.plates:
            for cell, value in plate:
                if value is not None and (cell.reaction not in best or value > best[cell.reaction][0]):
                    best[cell.reaction] = value, cell
            cells = [cell for _, cell in best.values()]
            wells += len(plate)
            score, cost = self.lab.score(self.expected_yield(cells)), self.recipe_cost(cells)
            curve.append({"wells": wells, "expected_score": round(score, 2), "recipe_cost": round(cost, 3)})
        return curve

    def worst_regret(self) -> float:
        regrets = np.nanmax(self.lab.yields, axis=1)
        for cell in self.nominations:
            regrets[cell.reaction] -= self.lab.yields[cell]
        return float(regrets.max())


def rerun(puzzle: Puzzle, campaign: Campaign) -> Rerun:
    """Raises `IllegalSolution` if the campaign breaks a rule."""
    lab = open_lab(puzzle, campaign.seed)
    plates = []
    for used, wells in enumerate(campaign.plates):
        try:
            plates.append(lab.sheet.check_plate(wells, used))
        except IllegalSolution as problem:
            raise IllegalSolution(f"Plate {used + 1}: {problem}", problem.reason) from None
    return Rerun(lab, lab.read(plates), lab.sheet.check_nominations(campaign.nominations))


def verify(puzzle: Puzzle, campaign: Campaign) -> Verdict:
    """Any legal campaign passes verification. Whether it reaches the pass mark is `solved` in the details."""
    played = rerun(puzzle, campaign)
    lab, sheet = played.lab, played.lab.sheet
    cells = [cell for plate in played.plates for cell, _ in plate]
    mean_yield, expected_yield = played.confirmed_yield(), played.expected_yield(played.nominations)
    objectives = {
        "mean_yield": round(mean_yield, 3),
        "wells": len(cells),
        "recipe_cost": round(played.recipe_cost(played.nominations), 3),
    }
    figures = {
        "score": lab.score(mean_yield),
        "expected_score": lab.score(expected_yield),
        "expected_yield": expected_yield,
        "baseline": lab.baseline,
        "oracle": lab.oracle,
        "plates": len(played.plates),
        "campaign_cost": sum(sheet.costs[cell.condition] for cell in cells),
        "worst_regret": played.worst_regret(),
        "unassigned": len(sheet.reactions) - len(played.nominations),
        "menu_size": len(sheet.conditions),
        "dearest_cost": max(sheet.costs),
    }
    # Rounding hides the last bits, in which machines' logarithms differ.
    figures = {name: round(value, 6) for name, value in figures.items()}
    details = figures | {"solved": figures["score"] >= PASS_MARK, "learning_curve": played.learning_curve()}
    message = (
        f"Score {figures['score']:.1f} (expected {figures['expected_score']:.1f}; {PASS_MARK} solves), with "
        f"{len(sheet.conditions):,} conditions and a budget of {plural(sheet.budget.total_wells, 'well')}."
    )
    return Verdict("passed", objectives, message=message, details=details)
