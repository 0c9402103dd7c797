"""The scale of scores, which spans the gap from random search to the oracle."""

from collections.abc import Iterable

PASS_MARK = 90
MIN_TABLE_GAP = 1.0  # In points of yield. In a narrower gap, a score is mostly noise.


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
