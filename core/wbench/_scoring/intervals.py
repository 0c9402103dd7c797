"""95% intervals that stay sensible at the ends of the range and with few values."""

import math
from collections.abc import Sequence

import attrs

_Z = 1.959964
_CORNISH_FISHER = (2.3723, 2.8225, 2.5558)  # The series' terms at _Z, by power of 1 / degrees.
_STUDENT_T = (12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228)


@attrs.frozen
class Estimate:
    """A mean with its 95% interval. `low` and `high` are None where the data cannot give one."""

    mean: float
    low: float | None = None
    high: float | None = None

    def scaled(self, factor: float) -> "Estimate":
        """Rounded, so that a mean times its count gives back a whole total."""
        low, high = (None if end is None else round(end * factor, 10) for end in (self.low, self.high))
        return Estimate(round(self.mean * factor, 10), low, high)


def estimate(values: Sequence[float], bounds: tuple[float, float] | None) -> Estimate:
    """Estimate the mean of independent values.

    Bounded values get Wilson's interval at their effective sample size (Korn and Graubard, 1998), which
    for passes and failures is Wilson's own. Unbounded ones get Student's. So do those that fall below their
    bounds, since the lowest value that was seen is no floor.
    """
    count = len(values)
    mean = math.fsum(values) / count
    variance = math.fsum((value - mean) ** 2 for value in values) / max(count - 1, 1)
    if bounds is None or min(values) < bounds[0]:
        if count == 1 or (bounds and min(values) == max(values)):
            return Estimate(mean)
        margin = student_t(count - 1) * math.sqrt(variance / count)
        return Estimate(mean, mean - margin, mean + margin)
    floor, ceiling = bounds[0], max(bounds[1], *values)  # A record can be beaten.
    if min(values) == max(values):
        # This share of all puzzles could differ from those seen, and lie at either end.
        unseen, value = _Z**2 / (count + _Z**2), values[0]
        return Estimate(value, value - unseen * (value - floor), value + unseen * (ceiling - value))
    span = ceiling - floor
    share = (mean - floor) / span
    effective = share * (1 - share) * span**2 * count / variance * (_Z / student_t(count - 1)) ** 2
    low, high = _wilson(share, max(count, effective))
    return Estimate(mean, min(mean, floor + span * low), max(mean, floor + span * high))


def _wilson(share: float, count: float) -> tuple[float, float]:
    centre = share + _Z**2 / (2 * count)
    margin = _Z * math.sqrt(share * (1 - share) / count + _Z**2 / (4 * count**2))
    scale = 1 + _Z**2 / count
    return (centre - margin) / scale, (centre + margin) / scale


def student_t(degrees: int) -> float:
    """The 97.5th percentile; past the table, by its Cornish-Fisher series."""
    if degrees <= len(_STUDENT_T):
        return _STUDENT_T[degrees - 1]
    return _Z + sum(term / degrees**power for power, term in enumerate(_CORNISH_FISHER, 1))
