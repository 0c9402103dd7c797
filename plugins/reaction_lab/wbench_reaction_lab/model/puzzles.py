"""Puzzles with their budgets and seeds, and the scale of scores from random search to the oracle.

A puzzle's data holds its budget, so it can be played and scored with no options.
"""

import hashlib
import re
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import attrs

from wbench import Puzzle

PRESETS = {
    "broad": "Twelve different acids, with amines of every class.",
    "anilines": "One acid, with twelve mostly weak amines.",
}
REACTIONS = 12
WELLS_PER_PLATE = 8
MAX_WELLS = 960
MAX_BASELINE_WELLS = MAX_WELLS // REACTIONS
INSTANCE_ID = re.compile(rf"(?P<preset>{'|'.join(PRESETS)})-(?P<secret>secret-)?(?P<number>[0-9]{{1,6}})")

SEED_BITS = 63

_Item = TypeVar("_Item")

PASS_MARK = 90
MIN_TABLE_GAP = 1.0  # In points of yield. In a narrower gap, a score is mostly noise.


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


def derive(*parts: int | str) -> int:
    """A seed that tells nothing about its parts, and is the same under every version of Python and NumPy."""
    return int.from_bytes(hashlib.sha256(ascii(parts).encode()).digest()[:8]) >> (64 - SEED_BITS)


def shuffled(items: Sequence[_Item], *key: int | str) -> list[_Item]:
    return [items[index] for index in sorted(range(len(items)), key=lambda index: derive(*key, index))]


def expected_best(yields: Iterable[float], draws: int) -> float:
    """The mean of the largest among `draws` of the yields, drawn without replacement."""
    ranked = sorted(yields, reverse=True)
    total, none_drawn_yet = 0.0, 1.0
    for rank, value in enumerate(ranked[: len(ranked) - draws + 1]):
        chance = none_drawn_yet * draws / (len(ranked) - rank)
        total += chance * value
        none_drawn_yet -= chance
    return total


def gap(yields: list[float], draws: int) -> float:
    """For one reaction, and random search without noise."""
    return max(yields) - expected_best(yields, draws)
