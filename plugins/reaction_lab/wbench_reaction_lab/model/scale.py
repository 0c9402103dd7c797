"""The gap from noise-free random search to the oracle."""

from collections.abc import Iterable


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
    """For one reaction."""
    return max(yields) - expected_best(yields, draws)
