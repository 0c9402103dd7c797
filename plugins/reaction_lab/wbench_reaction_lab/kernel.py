"""The numba kernels: keyed draws, true yields, readings and the optimiser's choice of a well.

Reagents and presets are records with the fields of data/chemistry.toml. As indices, r is a reaction, g an
activator, b a base and s a solvent.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wbench.jit import kernel
from wbench.kit.primitives import subkey

Floats = NDArray[np.float64]

_DROPPED_BITS = 10  # Of a key's 63, so that a float holds the rest exactly.

_AMINE_ATTACK = 0.5
_TYPICAL_HOTNESS = 0.4

_NOISE_FLOOR = 0.3
_NOISE_SCALE = 9.0
_OPEN_FAILURES = 0.02
_SILENT_FAILURES = 0.01
_MOST_LEFT_BY_FAILURE = 0.3
_NOISE, _FAILURE, _LEFT, _PICK = range(4)
_SEARCHES = 4096

_LOOK_AHEAD = 0.1
_LEAST_VARIANCE = 1e-12
_LOWEST_ANGLE, _HIGHEST_ANGLE = 0.1, 1.47


@kernel
def uniform(key: int, index: int) -> float:
    """At least 0 and under 1. A draw depends on its key alone, and not on its order among others."""
    return (subkey(key, index) >> _DROPPED_BITS) / 2.0**53


@kernel
def normal(key: int, index: int) -> float:
    stream = subkey(key, index)
    return math.sqrt(-2 * math.log(1 - uniform(stream, 0))) * math.cos(2 * math.pi * uniform(stream, 1))


@kernel
def normals(key: int, stream: int, count: int, deviation: float) -> Floats:
    values = np.empty(count)
    for index in range(count):
        values[index] = deviation * normal(subkey(key, stream), index)
    return values


@kernel
def _logistic(value: float) -> float:
    return 1 / (1 + math.exp(-value))


@kernel
def _activation(activator: Any, base: Any, solvent: Any, acid: Any, amine: Any, preset: Any) -> float:
    """The log-odds that the acid becomes an active ester and stays one."""
    odds = preset.u0 + activator.q
    odds -= activator.need * (1 - base.basicity)  # The base is too weak.
    odds += activator.nuc * base.nucleophilic  # The base catalyses the acyl transfer.
    odds -= preset.dmf_scale * activator.dmf * solvent.amide  # The activator attacks an amide solvent.
    odds -= activator.salt * (1 - solvent.polarity)  # The activator is a salt that does not dissolve.
    odds -= activator.ketene * base.strong * acid.alpha_h  # The acid turns into a ketene.
    odds += activator.het * acid.heteroaryl
    odds -= _AMINE_ATTACK * max(activator.hot, 0) * max(amine.nucleophilicity, 0)  # The amine uses it up.
    return float(odds)


@kernel
def _lab_hidden_terms(key: int, sd: Any, activators: int, bases: int, solvents: int) -> Floats:
    """Hidden terms, by condition, that all reactions have in common. They reward pooling."""
    by_g = normals(key, 0, activators, sd.lab_g)
    by_gb = normals(key, 1, activators * bases, sd.lab_gb)
    by_gs = normals(key, 2, activators * solvents, sd.lab_gs)
    terms = normals(key, 3, activators * bases * solvents, sd.lab_cell)
    for condition, (g, b, s) in enumerate(np.ndindex(activators, bases, solvents)):
        terms[condition] += by_g[g] + by_gb[g * bases + b] + by_gs[g * solvents + s]
    return terms


@kernel
def _reaction_hidden_terms(key: int, sd: Any, activators: Any, bases: int, solvents: int) -> Floats:
    """Hidden terms, by condition, of one reaction."""
    count = len(activators)
    by_g = normals(key, 0, count, sd.r_g)
    by_b = normals(key, 1, bases, sd.r_b)
    by_s = normals(key, 2, solvents, sd.r_s)
    by_gb = normals(key, 3, count * bases, sd.r_gb)
    by_gs = normals(key, 4, count * solvents, sd.r_gs)
    terms = normals(key, 5, count * bases * solvents, sd.r_cell)
    slope = sd.hot_slope * normal(key, 6)
    for g in range(count):
        by_g[g] += sd.r_family * normal(subkey(key, 7), activators[g].family)
        by_g[g] += slope * (activators[g].hot - _TYPICAL_HOTNESS)
    for condition, (g, b, s) in enumerate(np.ndindex(count, bases, solvents)):
        terms[condition] += by_g[g] + by_b[b] + by_s[s] + by_gb[g * bases + b] + by_gs[g * solvents + s]
    return terms


@kernel
def true_yields(
    key: int, acids: Any, amines: Any, activators: Any, bases: Any, solvents: Any, preset: Any, sd: Any
) -> Floats:
    """Percent, by reaction and condition. Conditions count through solvents first and activators last."""
    lab = _lab_hidden_terms(subkey(key, 0), sd, len(activators), len(bases), len(solvents))
    yields = np.empty((len(acids), len(lab)))
    for r in range(len(acids)):
        acid, amine, own_key = acids[r], amines[r], subkey(key, r + 1)
        own = _reaction_hidden_terms(subkey(own_key, 0), sd, activators, len(bases), len(solvents))
        reactivity = amine.nucleophilicity + acid.electrophilicity - amine.steric - acid.steric
        reactivity += sd.reactivity * normal(own_key, 1)
        ceiling = 100 * _logistic(preset.c0 + preset.c1 * reactivity + sd.cap * normal(own_key, 2))
        for condition, (g, b, s) in enumerate(np.ndindex(len(activators), len(bases), len(solvents))):
            hidden = lab[condition] + own[condition]
            activation = _activation(activators[g], bases[b], solvents[s], acid, amine, preset)
            capture = preset.z0 + reactivity + preset.k_hot * activators[g].hot
            conversion = _logistic(activation + hidden) * _logistic(capture + hidden)
            yields[r, condition] = ceiling * max(0.0, (conversion - preset.floor) / (1 - preset.floor))
    return yields


@kernel
def sound_reading(true_yield: float, key: int) -> float:
    """A well that does not fail. The noise is widest at middling yields."""
    if true_yield == 0:
        return 0.0
    share = true_yield / 100
    deviation = _NOISE_FLOOR + _NOISE_SCALE * math.sqrt(share * (1 - share))
    return min(max(true_yield + deviation * normal(key, _NOISE), 0.0), 100.0)


@kernel
def search_reading(true_yield: float, key: int) -> float:
    """A well on a plate. NaN if it fails openly."""
    failure_draw = uniform(key, _FAILURE)
    if failure_draw < _OPEN_FAILURES:
        return math.nan
    reading = sound_reading(true_yield, key)
    if failure_draw < _OPEN_FAILURES + _SILENT_FAILURES:
        return reading * _MOST_LEFT_BY_FAILURE * uniform(key, _LEFT)
    return reading


@kernel
def random_search(true_yields: Floats, wells: int, key: int) -> float:
    """The mean true yield of the best reading among `wells` distinct random conditions of one reaction."""
    pool = true_yields.copy()
    total = 0.0
    for search in range(_SEARCHES):
        best_reading, nominated = -np.inf, 0
        for well in range(min(wells, len(pool))):
            well_key = subkey(key, search * wells + well)
            pick = well + int(uniform(well_key, _PICK) * (len(pool) - well))
            pool[well], pool[pick] = pool[pick], pool[well]
            reading = search_reading(pool[well], well_key)
            if reading > best_reading:
                best_reading, nominated = reading, well
        total += pool[nominated]
    return total / _SEARCHES


@kernel
def expected_improvements(mean: Floats, variance: Floats, noise: float, margin: float) -> Floats:
    """By reaction and condition, what one more well should add to the reaction's best yield.

    Beliefs are about the angle arcsin √(yield / 100). A cell whose mean is minus infinity is unavailable,
    and so is its result.
    """
    gains = np.full(mean.shape, -np.inf)
    for reaction in range(mean.shape[0]):
        best = mean[reaction].max()
        yield_per_angle = math.sin(2 * min(max(best + _LOOK_AHEAD, _LOWEST_ANGLE), _HIGHEST_ANGLE))
        for condition in range(mean.shape[1]):
            if mean[reaction, condition] > -np.inf:
                uncertainty = max(variance[reaction, condition], _LEAST_VARIANCE)
                shift = uncertainty / math.sqrt(uncertainty + noise**2)
                lead = (mean[reaction, condition] - best - margin) / shift
                chance = 0.5 * math.erfc(-lead / math.sqrt(2))
                density = math.exp(-0.5 * lead**2) / math.sqrt(2 * math.pi)
                gains[reaction, condition] = yield_per_angle * shift * (lead * chance + density)
    return gains
