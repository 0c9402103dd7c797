"""A Gaussian process over the cells of a sheet, learnt one well at a time."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from wbench_reaction_lab.kernel.draws import Floats
from wbench_reaction_lab.model.sheet import Cell


@attrs.frozen(eq=False)
class Menu:
    """A sheet's data as arrays: `levels` by factor and condition, `available` by reaction and condition."""

    levels: NDArray[np.intp]
    available: NDArray[np.bool_]

    @classmethod
    def of(cls, sheet: Mapping[str, Any]) -> "Menu":
        factors = zip(*sheet["conditions"], strict=True)
        levels = np.array([np.unique(names, return_inverse=True)[1] for names in factors])
        available = np.ones((len(sheet["reactions"]), len(sheet["conditions"])), bool)
        for row, reaction in zip(available, sheet["reactions"], strict=True):
            row[reaction["unavailable"]] = False
        return cls(levels, available)

    def matches(self, condition: int) -> NDArray[np.bool_]:
        """By factor and condition, whether the level is that of this condition."""
        matches: NDArray[np.bool_] = self.levels == self.levels[:, condition, None]
        return matches


@attrs.frozen(eq=False)
class Prior:
    """Two cells covary by `shared` and, within one reaction, by `own` on top of that.

    Both give one column, by condition, so that a large menu needs no square matrix.
    """

    mean: Floats
    variance: Floats
    shared: Callable[[int], Floats]
    own: Callable[[Cell], Floats]


class Beliefs:
    """The posterior `mean` and `variance` by reaction and condition. An unavailable cell's mean is -inf."""

    def __init__(self, menu: Menu, prior: Prior, noise: float, max_wells: int) -> None:
        self.mean = np.ascontiguousarray(np.where(menu.available, prior.mean, -np.inf))
        self.variance = prior.variance.copy()
        self.noise = noise
        self._prior = prior
        # The prior covariance less the sum of these layers' outer products is the posterior's.
        self._layers = np.empty((max_wells, *self.mean.shape))
        self._count = self._wells_read = 0

    def suppose(self, cell: Cell) -> None:
        """Narrow the variance as a well would, until `forget_supposed` is called."""
        layers, layer = self._layers[: self._count], self._layers[self._count]
        explained = np.einsum("w,wrc->rc", layers[:, cell.reaction, cell.condition], layers)
        layer[:] = self._prior.shared(cell.condition) - explained
        layer[cell.reaction] += self._prior.own(cell)
        layer /= self._reading_deviation(cell)
        self.variance -= layer**2
        self._count += 1

    def learn(self, cell: Cell, value: float) -> None:
        """Take in a reading. Nothing may be supposed at the time."""
        deviations = (value - self.mean[cell]) / self._reading_deviation(cell)
        self.suppose(cell)
        self.mean += deviations * self._layers[self._wells_read]
        self._wells_read += 1

    def forget_supposed(self) -> None:
        for layer in self._layers[self._wells_read : self._count]:
            self.variance += layer**2
        self._count = self._wells_read

    def _reading_deviation(self, cell: Cell) -> float:
        """The standard deviation of a reading of this cell."""
        return math.sqrt(max(self.variance[cell], 0) + self.noise**2)
