"""Expected improvement, for beliefs about the angle arcsin √(yield / 100)."""

import math

import numpy as np

from wbench.jit import kernel
from wbench_reaction_lab.kernel.draws import Floats

_LOOK_AHEAD = 0.1
_LEAST_VARIANCE = 1e-12
_LOWEST_ANGLE, _HIGHEST_ANGLE = 0.1, 1.47


@kernel
def expected_improvements(mean: Floats, variance: Floats, noise: float, margin: float) -> Floats:
    """By reaction and condition, what one more well should add to the reaction's best yield.

    A cell whose mean is minus infinity is unavailable, and so is its result.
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
