"""Choosing where the next walk begins, and what it is after.

Most new points come early in the first walks from a solution, so new members go first and walks begin short.
A record lies beyond an end of the frontier and takes longer walks, which get a fixed share of the work.
"""

import random
from collections.abc import Sequence
from typing import NamedTuple

from wbench_spacechem.model.solution import Score
from wbench_spacechem.search.lineages import Lineage, Member
from wbench_spacechem.search.walks import WalkPlan


class _Aim(NamedTuple):
    """A kind of walk.

    Attributes:
        objective: The one in which it seeks a record, if any.
        share: Of all work.
        first_work: The length of a member's first walk. Its n-th is n times as long, up to `_MOST_GROWTH`.
        cycle_weights: What a factor of e in cycles may be worth, as a multiple of the member's symbols.
    """

    objective: str | None
    share: float
    first_work: int
    cycle_weights: tuple[float, ...]
    temperatures: tuple[float, ...]


_AIMS = (
    _Aim(None, 0.5, 120_000, (0.1, 0.2, 0.2, 0.3, 0.6, 1.0, 1.7, 3.0), (0.15, 0.35, 0.35, 0.6, 1.0, 1.6)),
    _Aim("symbols", 0.3, 1_000_000, (0.1, 0.2, 0.4), (0.35, 0.6, 1.0)),
    _Aim("cycles", 0.2, 300_000, (1.7, 3.0, 6.0, 12.0), (0.35, 0.6, 1.0, 1.6)),
)
_LEAST_RUNS_IN_A_WALK = 120
_MOST_GROWTH = 8
_MORE_EDITS = (15, 30, 55)
_IDLE_COST = 0.4
_TIE_CHANCE = 0.7
_STEEPNESS = 10  # A member that is a tenth behind the best has a quarter of its chance to seek the record.


class Planner:
    def __init__(self, seed: int) -> None:
        self._chance = random.Random(seed)
        self._spent = dict.fromkeys(_AIMS, 0)

    def plan(self, lineages: Sequence[Lineage], rivals: Sequence[Score]) -> WalkPlan:
        """`rivals` are all the scores to beat: the known ones, the starts' and the finds'."""
        chance = self._chance
        aim = min(_AIMS, key=lambda it: self._spent[it] / it.share)
        members = [(lineage, member) for lineage in lineages for member in lineage.frontier]
        promises = _promises([member for _, member in members], aim.objective, rivals)
        [(lineage, member)] = chance.choices(members, promises)
        member.walks[aim.objective] += 1
        cycles, reactors, symbols = member.score
        first_work = max(aim.first_work, _LEAST_RUNS_IN_A_WALK * cycles * reactors)
        work = first_work * min(member.walks[aim.objective], _MOST_GROWTH)
        self._spent[aim] += work
        return WalkPlan(
            lineage,
            designs=member.tie if member.tie and chance.random() < _TIE_CHANCE else member.designs,
            cycles=cycles,
            work=work,
            seed=chance.getrandbits(63),
            reactor=chance.randrange(reactors),
            cycle_weight=chance.choice(aim.cycle_weights) * max(1, symbols),
            temperature=chance.choice(aim.temperatures),
            idle_cost=_IDLE_COST,
            more_edits=chance.choice(_MORE_EDITS),
        )


def _promises(members: Sequence[Member], objective: str | None, rivals: Sequence[Score]) -> list[float]:
    """Each member's chance. It falls with each walk from the member, and with how far behind that is."""
    if objective is None:
        costs = [(1 + _symbols_behind(it.score, rivals)) * (1 + it.walks[objective]) for it in members]
        return [1 / (cost * cost) for cost in costs]
    values = [max(1, getattr(member.score, objective)) for member in members]
    lags = [1 + _STEEPNESS * (value / min(values) - 1) for value in values]
    return [1 / (lag * lag * (1 + it.walks[objective])) for lag, it in zip(lags, members, strict=True)]


def _symbols_behind(score: Score, rivals: Sequence[Score]) -> int:
    as_fast = [it.symbols for it in rivals if it.cycles <= score.cycles and it.reactors <= score.reactors]
    return score.symbols - min([score.symbols, *as_fast])
