"""A sheet with its hidden side: true yields, readings, and the two ends of the scale."""

import functools
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean

import attrs
import numpy as np

from wbench import Puzzle
from wbench_reaction_lab.kernel import (
    Floats,
    expected_improvements,
    random_search,
    search_reading,
    sound_reading,
)
from wbench_reaction_lab.model.puzzles import (
    MIN_TABLE_GAP,
    REACTIONS,
    budget_of,
    derive,
    expected_best,
    gap,
    instance,
    is_table,
    make_budget,
    shuffled,
)
from wbench_reaction_lab.model.sheet import Cell, Sheet, reaction_id
from wbench_reaction_lab.sim.instances import draw_instance

CONFIRMATIONS = 3
_TABLE_DRAWS = 100

Reading = tuple[Cell, float | None]


@attrs.frozen(eq=False)
class Lab:
    """`yields` are percent by reaction and condition, and NaN where a cell is unavailable.

    `baseline` and `oracle` are the mean yields of random search and of full knowledge.
    """

    sheet: Sheet
    yields: Floats
    baseline: float
    oracle: float
    noise_seed: int

    def score(self, mean_yield: float) -> float:
        return 100 * (mean_yield - self.baseline) / (self.oracle - self.baseline)

    def read(self, plates: Iterable[Sequence[Cell]]) -> list[list[Reading]]:
        """Each well's reading, or None if it failed. A cell's nth well reads the same on any plate."""
        runs: Counter[Cell] = Counter()
        return [self.read_plate(plate, runs) for plate in plates]

    def read_plate(self, plate: Sequence[Cell], runs: Counter[Cell]) -> list[Reading]:
        """`runs` counts each cell's wells so far, and is brought up to date."""
        readings: list[Reading] = []
        for cell in plate:
            value = float(self.yields[cell])
            if self.sheet.is_noisy:
                value = round(search_reading(value, derive(self.noise_seed, "search", *cell, runs[cell])), 1)
            runs[cell] += 1
            readings.append((cell, None if math.isnan(value) else value))
        return readings

    def confirm(self, cell: Cell) -> float:
        """The mean of fresh wells outside the budget."""
        value = float(self.yields[cell])
        if not self.sheet.is_noisy:
            return value
        keys = (derive(self.noise_seed, "confirm", *cell, repeat) for repeat in range(CONFIRMATIONS))
        return fmean(sound_reading(value, key) for key in keys)


def open_lab(puzzle: Puzzle, seed: int) -> Lab:
    """The lab of the episode with this seed."""
    if is_table(puzzle):
        return _table_lab(puzzle, seed)
    # The instance's seed goes into the noise, so a secret instance has secret noise too.
    return attrs.evolve(_simulated_lab(puzzle), noise_seed=derive(puzzle.data["seed"], seed))


def _make_lab(sheet: Sheet, yields: Floats, seed: int) -> Lab:
    rows, wells = [row[~np.isnan(row)] for row in yields], sheet.budget.baseline_wells
    baseline = fmean(
        random_search(row, wells, derive(seed, "baseline", reaction))
        if sheet.is_noisy
        else expected_best(row.tolist(), wells)
        for reaction, row in enumerate(rows)
    )
    return Lab(sheet, yields, baseline, fmean(row.max() for row in rows), seed)


@functools.lru_cache(maxsize=256)
def _simulated_lab(puzzle: Puzzle) -> Lab:
    setup, yields = draw_instance(puzzle.data["preset"], puzzle.data["seed"])
    return _make_lab(setup.sheet(budget_of(puzzle)), yields, puzzle.data["seed"])


@functools.lru_cache(maxsize=16)
def _table_lab(puzzle: Puzzle, seed: int) -> Lab:
    table = puzzle.data["table"]
    rows = _draw_rows(puzzle, seed)
    menu = sorted({condition for row in rows for condition in table["measured"][row]})
    conditions = [tuple(table["conditions"][condition]) for condition in menu]
    yields = table_yields(puzzle, rows)[:, menu]
    sheet = Sheet(
        reactions={reaction_id(row): table["reactions"][row] for row in rows},
        factors={
            name: {level: facts[level] for level in levels}
            for (name, facts), levels in zip(table["factors"], zip(*conditions, strict=True), strict=True)
        },
        conditions=conditions,
        costs=[table["costs"][condition] for condition in menu],
        unavailable=[frozenset(np.flatnonzero(np.isnan(row)).tolist()) for row in yields],
        budget=budget_of(puzzle),
        is_noisy=puzzle.data["is_noisy"],
    )
    return _make_lab(sheet, yields, seed)


def table_yields(puzzle: Puzzle, rows: Sequence[int]) -> Floats:
    """Some of a table's reactions under all of its conditions, with NaN for a missing cell."""
    table = puzzle.data["table"]
    yields = np.full((len(rows), len(table["conditions"])), np.nan)
    for position, row in enumerate(rows):
        yields[position, table["measured"][row]] = table["yields"][row]
    return yields


def _draw_rows(puzzle: Puzzle, seed: int) -> list[int]:
    """Reactions with enough of a gap to score in. The widest gaps have that, as the whole table does."""
    table, wells = puzzle.data["table"], budget_of(puzzle).baseline_wells
    everything = range(len(table["yields"]))
    gap_of = functools.cache(lambda row: gap(table["yields"][row], wells))
    for attempt in range(_TABLE_DRAWS):
        rows = shuffled(everything, seed, attempt)[: table["played"]]
        if fmean(map(gap_of, rows)) >= MIN_TABLE_GAP:
            return sorted(rows)
    return sorted(sorted(everything, key=gap_of)[-table["played"] :])


def warm_up() -> None:
    """Compile every kernel, the optimiser's too, or load it from the cache."""
    lab = open_lab(instance("broad", 1, make_budget(REACTIONS, None, 1, None)), seed=0)
    lab.read([[Cell(0, 0)]])
    lab.confirm(Cell(0, 0))
    expected_improvements(lab.yields, lab.yields, 1.0, 0.0)
