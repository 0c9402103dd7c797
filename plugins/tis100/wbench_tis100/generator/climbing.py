"""A design as a set of random decisions, which can be improved by drawing a few of them again."""

import random
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import TypeVar

_Option = TypeVar("_Option")
_Design = TypeVar("_Design")
_CHANGES = (1, 1, 2, 2, 3)


class Choices:
    """Decisions by name. Each is drawn when it is first asked for, unless it was inherited."""

    def __init__(self, rng: random.Random, inherited: Mapping[Hashable, float] | None = None) -> None:
        self._rng, self._inherited = rng, inherited or {}
        self._made: dict[Hashable, float] = {}

    def fraction(self, *name: Hashable) -> float:
        if name not in self._made:
            self._made[name] = self._inherited[name] if name in self._inherited else self._rng.random()
        return self._made[name]

    def pick(self, options: Sequence[_Option], *name: Hashable) -> _Option:
        return options[int(len(options) * self.fraction(*name))]

    def varied(self) -> "Choices":
        kept = dict(self._made)
        for name in self._rng.choices(list(kept), k=self._rng.choice(_CHANGES)):
            kept.pop(name, None)
        return Choices(self._rng, kept)


def climb(
    design: Callable[[Choices], tuple[float, _Design]], rng: random.Random, rounds: int, slack: float = 0.0
) -> _Design:
    """The design of the highest merit that is met.

    To cross plateaus and dips, a variant is taken if it loses no more than a drawn part of the slack, which
    shrinks to nothing over the rounds.
    """
    choices = Choices(rng)
    merit, best = design(choices)
    best_merit = merit
    for left in range(rounds, 0, -1):
        variant = choices.varied()
        new_merit, new = design(variant)
        if new_merit >= merit - slack * rng.random() * left / rounds:
            choices, merit = variant, new_merit
        if new_merit >= best_merit:
            best_merit, best = new_merit, new
    return best
