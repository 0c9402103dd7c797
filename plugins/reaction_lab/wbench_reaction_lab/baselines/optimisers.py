"""The baselines' strategies, each an ask/tell loop over the sheet's data."""

import abc
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from wbench_reaction_lab.baselines.beliefs import Beliefs, Menu, Prior, angle
from wbench_reaction_lab.kernel import Floats, expected_improvements
from wbench_reaction_lab.model.sheet import Cell

_NOISY_ANGLE, _EXACT_ANGLE = 0.06, 0.01
_RANDOM_PLATES = 3
_TIE = 1e-9


class Optimiser(abc.ABC):
    """By default it nominates each reaction's best reading."""

    def __init__(self, sheet: Mapping[str, Any], seed: int) -> None:
        self.menu = Menu.of(sheet)
        self._random = np.random.default_rng(seed)
        self._wells_per_plate: int = sheet["wells_per_plate"]
        self._total_wells: int = sheet["plates"] * self._wells_per_plate
        self._best_readings = np.where(self.menu.available, -1.0, -np.inf)

    @abc.abstractmethod
    def ask(self) -> list[Cell]:
        """The next plate, or no wells to stop."""

    def tell(self, cell: Cell, reading: float) -> None:
        self._best_readings[cell] = max(self._best_readings[cell], reading)

    def nominations(self) -> list[Cell]:
        return [Cell(reaction, self._best(row)) for reaction, row in enumerate(self._estimates())]

    def _estimates(self) -> Floats:
        return self._best_readings

    def _best(self, values: Floats) -> int:
        """The flat position of the largest value. Ties, up to rounding, are broken at random."""
        tied = np.flatnonzero(values >= values.max() - _TIE)
        return int(tied[self._random.integers(len(tied))])


class RandomSearch(Optimiser):
    """An even share of distinct random conditions for each reaction."""

    def __init__(self, sheet: Mapping[str, Any], seed: int) -> None:
        super().__init__(sheet, seed)
        share = max(1, self._total_wells // len(self.menu.available))
        picks = [
            self._random.permutation(np.flatnonzero(row))[:share].tolist() for row in self.menu.available
        ]
        self._queue = (Cell(reaction, pick) for reaction, row in enumerate(picks) for pick in row)

    def ask(self) -> list[Cell]:
        return list(itertools.islice(self._queue, self._wells_per_plate))


class GreedyPooling(Optimiser):
    """After some random plates, each reaction in turn tries what a ridge fit over all of them ranks best."""

    def __init__(self, sheet: Mapping[str, Any], seed: int) -> None:
        super().__init__(sheet, seed)
        shape = self.menu.available.shape
        # Ridge regression on indicators of the reaction and of each level, in its dual form.
        ridge = Prior(
            mean=np.zeros(shape),
            variance=np.full(shape, len(self.menu.levels) + 2.0),
            shared=lambda condition: 1.0 + self.menu.matches(condition).sum(axis=0),
            own=lambda cell: np.ones(shape[1]),
        )
        self._fit = Beliefs(self.menu, ridge, 1.0, self._total_wells)
        self._untested = self.menu.available.copy()
        self._turns = itertools.cycle(range(shape[0]))
        self._plates = 0

    def ask(self) -> list[Cell]:
        self._plates += 1
        ranks = self._fit.mean if self._plates > _RANDOM_PLATES else np.zeros(self._untested.shape)
        plate: list[Cell] = []
        while len(plate) < self._wells_per_plate and self._untested.any():
            reaction = next(self._turns)
            if self._untested[reaction].any():
                cell = Cell(
                    reaction, self._best(np.where(self._untested[reaction], ranks[reaction], -np.inf))
                )
                self._untested[cell] = False
                plate.append(cell)
        return plate

    def tell(self, cell: Cell, reading: float) -> None:
        super().tell(cell, reading)
        self._fit.learn(cell, reading)


class BayesianSearch(Optimiser):
    """Fills a plate by expected improvement over `margin`, as if each well picked were already read."""

    def __init__(self, sheet: Mapping[str, Any], seed: int, prior: Prior, margin: float) -> None:
        super().__init__(sheet, seed)
        noise = _NOISY_ANGLE if sheet["noisy"] else _EXACT_ANGLE
        self._beliefs = Beliefs(self.menu, prior, noise, self._total_wells)
        self._margin = margin

    def ask(self) -> list[Cell]:
        beliefs, plate = self._beliefs, []
        for _ in range(self._wells_per_plate):
            gains = expected_improvements(beliefs.mean, beliefs.variance, beliefs.noise, self._margin)
            plate.append(Cell(*divmod(self._best(gains), gains.shape[1])))
            beliefs.suppose(plate[-1])
        beliefs.forget_supposed()
        return plate

    def tell(self, cell: Cell, reading: float) -> None:
        self._beliefs.learn(cell, angle(reading))

    def _estimates(self) -> Floats:
        return self._beliefs.mean


def as_wells(sheet: Mapping[str, Any], cells: Sequence[Cell]) -> list[dict[str, Any]]:
    """Cells as the tools take them."""
    return [
        {
            "reaction": sheet["reactions"][cell.reaction]["id"],
            "condition": sheet["conditions"][cell.condition],
        }
        for cell in cells
    ]
