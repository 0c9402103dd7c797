"""What a well reads, and what random search makes of such readings."""

import math

import numpy as np

from wbench.jit import kernel
from wbench_reaction_lab.kernel.draws import Floats, normal, subkey, uniform

_NOISE_FLOOR = 0.3
_NOISE_SCALE = 9.0
_OPEN_FAILURES = 0.02
_SILENT_FAILURES = 0.01
_MOST_LEFT_BY_FAILURE = 0.3
_NOISE, _FAILURE, _LEFT, _PICK = range(4)
_SEARCHES = 4096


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
