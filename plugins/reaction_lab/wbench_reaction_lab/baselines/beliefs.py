"""A Gaussian process over the cells of a sheet, and its priors, about the angle arcsin √(yield / 100)."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from wbench import Puzzle, UsageError
from wbench_reaction_lab.kernel import Floats
from wbench_reaction_lab.model.puzzles import derive, is_table, shuffled
from wbench_reaction_lab.model.sheet import Cell, reaction_id
from wbench_reaction_lab.sim.instances import Setup, draw_couplings, named_setup
from wbench_reaction_lab.sim.lab import table_yields

_MEAN_ANGLE = 0.45
_OFFSET_VARIANCE = 0.15**2
_CONDITION_VARIANCE = 0.24**2
_MAIN_EFFECTS, _PAIRS, _SINGLE_CELLS = 0.6, 0.25, 0.15

_HISTORY_DRAWS = 3
_HISTORY_LEFT_OUT = 2
_MIN_HISTORY, _MAX_HISTORY = 2, 100
_MEAN_SHRINKAGE, _COVARIANCE_SHRINKAGE = 2, 20
_HISTORY_SHARED, _HISTORY_OWN, _HISTORY_OFFSET_VARIANCE = 0.05, 0.6, 0.2**2

_REDRAWS = 200
_OWN_WEIGHT = 0.9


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


def angle(percent: Any) -> Any:
    return np.arcsin(np.sqrt(percent / 100))


def plain_prior(menu: Menu) -> Prior:
    """No chemistry: conditions that share levels are alike, half for all reactions and half for each."""
    likeness = _likeness(menu)

    def half(condition: int) -> Floats:
        return _OFFSET_VARIANCE + 0.5 * likeness(condition)

    shape = menu.available.shape
    variance = np.full(shape, 2 * _OFFSET_VARIANCE + _CONDITION_VARIANCE)
    return Prior(np.full(shape, _MEAN_ANGLE), variance, half, lambda cell: half(cell.condition))


def history_prior(menu: Menu, sheet: Mapping[str, Any], puzzle: Puzzle, seed: int) -> Prior:
    """From other reactions that were screened on the same menu."""
    screens = (_table_screens if is_table(puzzle) else _simulated_screens)(sheet, puzzle, seed)
    count = len(screens[0])
    trust = count / (count + _COVARIANCE_SHRINKAGE)
    means, residuals = zip(*(_summarise(angle(screen)) for screen in screens), strict=True)
    likeness = _likeness(menu)

    def own(cell: Cell) -> Floats:
        rows = residuals[cell.reaction]
        seen: Floats = np.einsum("n,nc->c", rows[:, cell.condition], rows) / (count - 1)
        return trust * seen + (1 - trust) * (
            _HISTORY_OWN * likeness(cell.condition) + _HISTORY_OFFSET_VARIANCE
        )

    assumed = (1 - trust) * (_HISTORY_OWN * _CONDITION_VARIANCE + _HISTORY_OFFSET_VARIANCE)
    seen = np.array([(rows**2).sum(axis=0) / (count - 1) for rows in residuals])
    variance = trust * seen + assumed + _HISTORY_SHARED * _CONDITION_VARIANCE
    return Prior(np.array(means), variance, lambda condition: _HISTORY_SHARED * likeness(condition), own)


def informed_prior(sheet: Mapping[str, Any], puzzle: Puzzle, seed: int) -> Prior:
    """From the simulator itself, run on the public sheet with other hidden terms."""
    setup = _setup(sheet, puzzle)
    draws = angle(np.array([setup.yields(derive(seed, redraw)) for redraw in range(_REDRAWS)]))
    residuals = (draws - draws.mean(axis=0)) / np.sqrt(_REDRAWS - 1)
    reactions = len(sheet["reactions"])
    within = np.einsum("nrc,nrd->rcd", residuals, residuals)
    totals = residuals.sum(axis=1)
    between = (np.einsum("nc,nd->cd", totals, totals) - within.sum(axis=0)) / (reactions * (reactions - 1))
    values, vectors = np.linalg.eigh(between)
    shared = np.einsum("ck,dk->cd", vectors * values.clip(0), vectors)
    own = _OWN_WEIGHT * within + (1 - _OWN_WEIGHT) * within.mean(axis=0)
    variance = np.diagonal(own + shared, axis1=1, axis2=2)
    return Prior(draws.mean(axis=0), variance, lambda condition: shared[condition], lambda cell: own[cell])


def _likeness(menu: Menu) -> Callable[[int], Floats]:
    """The covariance of every condition with one, by the levels and the pairs of levels that they share."""
    freedom = menu.levels.max(axis=1)
    weights = (freedom / freedom.sum())[:, None]
    all_pairs = 1 - (weights**2).sum()

    @functools.cache
    def column(condition: int) -> Floats:
        matched = weights * menu.matches(condition)
        shares: Floats = matched.sum(axis=0)
        if all_pairs > 0:  # With one factor, `shares` marks the condition itself.
            pairs = (shares**2 - (matched**2).sum(axis=0)) / all_pairs
            shares = _MAIN_EFFECTS * shares + _PAIRS * pairs
            shares[condition] += _SINGLE_CELLS
        return _CONDITION_VARIANCE * shares

    return column


def _summarise(screen: Floats) -> tuple[Floats, Floats]:
    """Each condition's mean, shrunk towards the grand mean, and the residuals. A missing cell has none."""
    counts = (~np.isnan(screen)).sum(axis=0)
    totals = np.nansum(screen, axis=0)
    grand_mean = totals.sum() / counts.sum() if counts.any() else _MEAN_ANGLE
    shrunk = (totals + _MEAN_SHRINKAGE * grand_mean) / (counts + _MEAN_SHRINKAGE)
    return shrunk, np.nan_to_num(screen - totals / counts.clip(1))


def _simulated_screens(sheet: Mapping[str, Any], puzzle: Puzzle, seed: int) -> Sequence[Floats]:
    """For every reaction, the same screen of other couplings in a lab with other hidden terms."""
    setup = _setup(sheet, puzzle)
    draws = [draw_couplings(setup.preset, derive(seed, draw)) for draw in range(_HISTORY_DRAWS)]
    acids, amines = ([each for draw in role for each in draw] for role in zip(*draws, strict=True))
    return [attrs.evolve(setup, acids=acids, amines=amines).yields(seed)] * len(sheet["reactions"])


def _table_screens(sheet: Mapping[str, Any], puzzle: Puzzle, seed: int) -> Sequence[Floats]:
    """For each reaction, most of the table's others."""
    table = puzzle.data["table"]
    count = min(len(table["yields"]) - 1 - _HISTORY_LEFT_OUT, _MAX_HISTORY)
    if count < _MIN_HISTORY:
        needed = _MIN_HISTORY + _HISTORY_LEFT_OUT + 1
        raise UsageError(f"The history prior needs a table of at least {needed} reactions.")
    positions = {tuple(condition): position for position, condition in enumerate(table["conditions"])}
    menu = [positions[tuple(condition)] for condition in sheet["conditions"]]
    screens = []
    for reaction in sheet["reactions"]:
        others = [row for row in range(len(table["yields"])) if reaction_id(row) != reaction["id"]]
        screens.append(table_yields(puzzle, shuffled(others, seed, reaction["id"])[:count])[:, menu])
    return screens


def _setup(sheet: Mapping[str, Any], puzzle: Puzzle) -> Setup:
    activators, bases, solvents = (
        [level["name"] for level in factor["levels"]] for factor in sheet["factors"]
    )
    return named_setup(
        puzzle.data["preset"],
        activators=activators,
        bases=bases,
        solvents=solvents,
        acids=[reaction["facts"]["acid"] for reaction in sheet["reactions"]],
        amines=[reaction["facts"]["amine"] for reaction in sheet["reactions"]],
    )
