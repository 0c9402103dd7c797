"""Puzzle records. A puzzle's data holds its budget too, so it can be played and scored with no options."""

import re
from typing import Any

import attrs

from wbench import Puzzle
from wbench_reaction_lab.model.seeds import derive

PRESETS = {
    "broad": "Twelve different acids, with amines of every class.",
    "anilines": "One acid, with twelve mostly weak amines.",
}
REACTIONS = 12
WELLS_PER_PLATE = 8
MAX_WELLS = 960
MAX_BASELINE_WELLS = MAX_WELLS // REACTIONS
INSTANCE_ID = re.compile(rf"(?P<preset>{'|'.join(PRESETS)})-(?P<secret>secret-)?(?P<number>[0-9]{{1,6}})")


@attrs.frozen
class Budget:
    """`wells` are those of one plate. `baseline_wells` are random search's, for each reaction."""

    plates: int
    wells: int
    baseline_wells: int

    @property
    def total_wells(self) -> int:
        return self.plates * self.wells


def make_budget(reactions: int, plates: int | None, wells: int, baseline_wells: int | None) -> Budget:
    """By default there is a plate for each reaction, and random search shares the same wells evenly.

    Raises `ValueError` past a limit.
    """
    plates = reactions if plates is None else plates
    if min(plates, wells, 1 if baseline_wells is None else baseline_wells) < 1:
        raise ValueError("plates, wells and baseline_wells must be at least 1.")
    if plates * wells > MAX_WELLS:
        raise ValueError(f"A budget of {plates * wells:,} wells is past the limit of {MAX_WELLS}.")
    if (baseline_wells or 0) > MAX_BASELINE_WELLS:
        raise ValueError(f"baseline_wells is past the limit of {MAX_BASELINE_WELLS}.")
    return Budget(plates, wells, baseline_wells or max(1, plates * wells // reactions))


def budget_of(puzzle: Puzzle) -> Budget:
    return Budget(**puzzle.data["budget"])


def is_table(puzzle: Puzzle) -> bool:
    return "table" in puzzle.data


def is_secret(puzzle: Puzzle) -> bool:
    match = INSTANCE_ID.fullmatch(puzzle.id)
    return not is_table(puzzle) and bool(match and match["secret"])


def instance(preset: str, number: int, budget: Budget, secret_seed: int | None = None) -> Puzzle:
    """One of a suite's puzzles. A secret one's own seed does not give away the others'."""
    if secret_seed is None:
        return seeded_instance(f"{preset}-{number:02}", preset, derive(preset, number), budget)
    seed = derive(preset, number, secret_seed)
    return seeded_instance(f"{preset}-secret-{number:02}", preset, seed, budget)


def seeded_instance(puzzle_id: str, preset: str, seed: int, budget: Budget) -> Puzzle:
    data: dict[str, Any] = {"preset": preset, "seed": seed, "budget": attrs.asdict(budget)}
    return Puzzle(puzzle_id, data, groups={"kind": preset})
