"""Chooses sizes and rules so that each level looks like that level of SPaRC's test split.

The figures are counted from the 500 test puzzles of Kaesberg et al. (2025).
"""

import itertools
import random
from collections.abc import Iterator, Mapping

import attrs

from wbench import UsageError
from wbench_sparc.model.board import Board, Line, Rule, difficulty, level_of


@attrs.frozen
class Profile:
    """One level of the test split. `with_rule` counts the puzzles that hold each rule."""

    puzzles: int
    cell_range: tuple[int, int]
    mean_cells: float
    mean_points: float
    with_rule: Mapping[str, int]

    @property
    def shares(self) -> dict[Rule, float]:
        return {rule: self.with_rule[rule] / self.puzzles for rule in Rule}


TEST_SPLIT = {
    1: Profile(
        puzzles=86,
        cell_range=(4, 12),
        mean_cells=6.3,
        mean_points=21.6,
        with_rule={
            "dots": 64,
            "gaps": 56,
            "stones": 44,
            "stars": 1,
            "triangles": 18,
            "polys": 27,
            "ylops": 0,
        },
    ),
    2: Profile(
        puzzles=118,
        cell_range=(4, 15),
        mean_cells=9.1,
        mean_points=25.0,
        with_rule={
            "dots": 72,
            "gaps": 78,
            "stones": 69,
            "stars": 39,
            "triangles": 41,
            "polys": 60,
            "ylops": 0,
        },
    ),
    3: Profile(
        puzzles=121,
        cell_range=(4, 18),
        mean_cells=10.0,
        mean_points=29.0,
        with_rule={
            "dots": 55,
            "gaps": 68,
            "stones": 86,
            "stars": 56,
            "triangles": 55,
            "polys": 74,
            "ylops": 3,
        },
    ),
    4: Profile(
        puzzles=86,
        cell_range=(6, 20),
        mean_cells=13.9,
        mean_points=35.5,
        with_rule={
            "dots": 47,
            "gaps": 53,
            "stones": 71,
            "stars": 47,
            "triangles": 51,
            "polys": 69,
            "ylops": 8,
        },
    ),
    5: Profile(
        puzzles=89,
        cell_range=(6, 36),
        mean_cells=19.2,
        mean_points=47.0,
        with_rule={
            "dots": 54,
            "gaps": 58,
            "stones": 85,
            "stars": 67,
            "triangles": 68,
            "polys": 75,
            "ylops": 14,
        },
    ),
}
_PUZZLES_BY_WIDTH = {  # Each row counts the heights from 2 to 6.
    2: (47, 31, 30, 32, 28),
    3: (36, 38, 16, 27, 15),
    4: (26, 27, 16, 12, 6),
    5: (26, 20, 13, 4, 3),
    6: (20, 14, 8, 2, 3),
}
_SIZES = list(itertools.product(_PUZZLES_BY_WIDTH, range(2, 7)))
_SIZE_COUNTS = list(itertools.chain(*_PUZZLES_BY_WIDTH.values()))
_BASE_SYMBOLS, _SYMBOLS_PER_CELL = 1.3, 0.29  # The split has from 2.3 symbols on 4 cells to 11.3 on 36.
_SYMBOL_SPREAD = (0.4, 1.8)
_CANDIDATES = 8
_SPARE_PATHS = 4  # How far the total length of all solutions may stray, in paths of mean length.
_MAX_DRAWS = 20_000


@attrs.frozen
class BoardSpec:
    """A board to make: its size in cells, its rules, and how many cells hold a symbol."""

    width: int
    height: int
    rules: frozenset[Rule]
    symbols: int

    @property
    def cells(self) -> int:
        return self.width * self.height

    @property
    def kinds(self) -> list[Rule]:
        """The rules that are shown in cells."""
        return [rule for rule in Rule if rule in self.rules and rule not in (Rule.DOTS, Rule.GAPS)]


class SpecChooser:
    """Specs for one level. Of a few random ones it takes that which best evens out what was made so far."""

    def __init__(self, level: int, rules: frozenset[Rule] | None) -> None:
        if rules and Rule.YLOPS in rules and Rule.POLYS not in rules:
            raise UsageError("Ylops need polys. Add --rule polys.")
        self.level = level
        self._rules = rules
        self._profile = TEST_SPLIT[level]
        self._shares = self._profile.shares
        self._drift = [0.0] * (len(Rule) + 1)
        self._excess_points = 0.0

    def proposals(self, rng: random.Random) -> Iterator[BoardSpec]:
        while True:
            draws = (self._draw(rng) for _ in range(_MAX_DRAWS))
            # Chosen rules have no published profile to follow.
            specs = list(itertools.islice(filter(self._fits, draws), 1 if self._rules else _CANDIDATES))
            if not specs:
                raise UsageError(f"No board with these rules has level {self.level}. Choose with --level.")
            yield min(specs, key=lambda spec: sum(value * value for value in self._drift_with(spec)))

    def choose(self, spec: BoardSpec, candidates: list[tuple[Board, list[Line]]]) -> tuple[Board, list[Line]]:
        """Take one of the boards made from a spec: the first, unless the mean path length has strayed."""
        mean = self._profile.mean_points
        excess = [self._excess_points + sum(len(line) - mean for line in lines) for _, lines in candidates]
        best = min(range(len(candidates)), key=lambda index: max(abs(excess[index]), _SPARE_PATHS * mean))
        self._drift, self._excess_points = self._drift_with(spec), excess[best]
        return candidates[best]

    def _drift_with(self, spec: BoardSpec) -> list[float]:
        excess = [float(rule in spec.rules) - share for rule, share in self._shares.items()]
        excess.append(spec.cells / self._profile.mean_cells - 1)
        return [before + more for before, more in zip(self._drift, excess, strict=True)]

    def _draw(self, rng: random.Random) -> BoardSpec:
        rules = self._rules or frozenset(rule for rule, share in self._shares.items() if rng.random() < share)
        [(width, height)] = rng.choices(_SIZES, _SIZE_COUNTS)
        spec = BoardSpec(width, height, rules, 0)
        typical = _BASE_SYMBOLS + _SYMBOLS_PER_CELL * spec.cells
        if not spec.kinds:
            return spec
        return attrs.evolve(spec, symbols=round(typical * rng.uniform(*_SYMBOL_SPREAD)))

    def _fits(self, spec: BoardSpec) -> bool:
        kinds = spec.kinds
        # One stone or star alone constrains nothing, or cannot be satisfied.
        fewest_symbols = 2 if kinds in ([Rule.STONES], [Rule.STARS]) else len(kinds)
        smallest, largest = self._profile.cell_range
        return (
            bool(spec.rules)
            and (Rule.POLYS in kinds or Rule.YLOPS not in kinds)
            and fewest_symbols <= spec.symbols <= spec.cells
            and (kinds != [Rule.STARS] or spec.symbols % 2 == 0)
            and (self._rules is not None or smallest <= spec.cells <= largest)
            and level_of(difficulty(spec.cells, spec.symbols, len(kinds))) == self.level
        )
