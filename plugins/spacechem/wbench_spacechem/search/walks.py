"""Walks as Python sees them: where the next begins, what it is after, and the kernel's arrays for it.

Most new points come early in the first walks from a solution, so new members go first and walks begin short.
A record lies beyond an end of the frontier and takes longer walks, which get a fixed share of the work.
"""

import random
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from wbench_spacechem.kernel.state import NEVER, NONE, Record, Records
from wbench_spacechem.model.solution import Score
from wbench_spacechem.search.lineages import Lineage, Member
from wbench_spacechem.search.proposing import fill_menus
from wbench_spacechem.search.running import WALK, Workshop
from wbench_spacechem.search.walking import walk_on
from wbench_spacechem.sim.machine import empty_machine, load
from wbench_spacechem.sim.packing import as_records, count_symbols, zeros
from wbench_spacechem.sim.records import Assumption

_RATE_GUARD = (NONE, 0, 0)
_RATE_QUOTA, _ASSUMPTION_QUOTA = 3, 1
_LEAST_RUNS_IN_A_WALK = 120
_MOST_GROWTH = 8
_MORE_EDITS = (15, 30, 55)
_IDLE_COST = 0.4
_TIE_CHANCE = 0.7
_STEEPNESS = 10  # A member that is a tenth behind the best has a quarter of its chance to seek the record.


def warm_search() -> None:
    machine, saved = empty_machine()
    walks = zeros(1, WALK)
    walks["current"]["cycles"] = 1  # As if it had begun, so that nothing runs.
    walk_on(Workshop(walks, as_records([]), machine.sources, machine, saved), 0, 0, 0)


class WalkPlan(NamedTuple):
    """Where a walk begins and how it goes. The fields from `reactor` on are the kernel's, as in `WALK`.

    `work` is its length, in cycles of one reactor.
    """

    lineage: Lineage
    designs: tuple[bytes, ...]
    cycles: int
    work: int
    seed: int
    reactor: int
    cycle_weight: float
    temperature: float
    idle_cost: float
    more_edits: int


class Walk:
    """`assumptions` are molecules that earlier candidates could not cope with."""

    def __init__(self, plan: WalkPlan, donors: Records, assumptions: Sequence[Assumption]) -> None:
        self.plan = plan
        factory = plan.lineage.factory
        machine, saved = load(factory, not factory.level.is_random, plan.designs)
        walks = zeros(1, WALK)
        self._shop = Workshop(walks, donors, machine.sources.copy(), machine, saved)
        record = walks[0]
        for name in ("reactor", "cycle_weight", "temperature", "idle_cost", "more_edits"):
            record[name] = getattr(plan, name)
        record["candidate"]["design"] = as_records(plan.designs)[plan.reactor]
        record["editor"]["random"] = plan.seed
        fill_menus(record["editor"], factory, factory.reactor_units[plan.reactor], donors)
        if factory.level.is_random:
            self._set_guards(assumptions)
        self._other_symbols = count_symbols(plan.designs) - count_symbols([plan.designs[plan.reactor]])
        record["bar"] = NEVER
        self.lower_bar(member.score for member in plan.lineage.frontier)

    @property
    def _record(self) -> Record:
        return self._shop.walk[0]

    @property
    def tried(self) -> int:
        return int(self._record["tried"])

    @property
    def work(self) -> int:
        return int(self._record["work"])

    def charge(self, work: int) -> None:
        self._record["work"] += work

    def advance(self, steps: int, work: int) -> int:
        """Go on for at most so many more candidates and about so much work, and give the kernel's status."""
        return walk_on(
            self._shop, self.tried + steps, min(self.work + work, self.plan.work), self.plan.cycles
        )

    def lower_bar(self, scores: Iterable[Score]) -> None:
        """From now on a find must beat these too."""
        for score in scores:
            beaten = self._record["bar"][max(0, score.symbols - self._other_symbols) :]
            np.minimum(beaten, score.cycles, out=beaten)

    def found(self) -> tuple[tuple[bytes, ...], Score]:
        """The last find, with the score that it seems to have."""
        return self._with_design("found", int(self._record["candidate"]["cycles"]))

    def tie(self) -> tuple[tuple[bytes, ...], Score] | None:
        """The last point that was level with the bar."""
        cycles = int(self._record["tie_cycles"])
        return self._with_design("tie", cycles) if cycles else None

    def _with_design(self, field: str, cycles: int) -> tuple[tuple[bytes, ...], Score]:
        designs = list(self.plan.designs)
        designs[self.plan.reactor] = self._record[field].tobytes()
        return tuple(designs), Score(cycles, len(designs), count_symbols(designs))

    def _set_guards(self, assumptions: Sequence[Assumption]) -> None:
        rows = [(*_RATE_GUARD, _RATE_QUOTA), *((*each, _ASSUMPTION_QUOTA) for each in assumptions)]
        self._record["guard_count"] = len(rows)
        self._record["guards"][["source", "position", "kind", "quota"]][: len(rows)] = rows


class Aim(NamedTuple):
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


AIMS = (
    Aim(
        objective=None,
        share=0.5,
        first_work=120_000,
        cycle_weights=(0.1, 0.2, 0.2, 0.3, 0.6, 1.0, 1.7, 3.0),
        temperatures=(0.15, 0.35, 0.35, 0.6, 1.0, 1.6),
    ),
    Aim(
        objective="symbols",
        share=0.3,
        first_work=1_000_000,
        cycle_weights=(0.1, 0.2, 0.4),
        temperatures=(0.35, 0.6, 1.0),
    ),
    Aim(
        objective="cycles",
        share=0.2,
        first_work=300_000,
        cycle_weights=(1.7, 3.0, 6.0, 12.0),
        temperatures=(0.35, 0.6, 1.0, 1.6),
    ),
)
FAST_AIMS = (AIMS[0]._replace(share=0.2), AIMS[2]._replace(share=0.8))
"""For the generator, whose machines are small already."""


class Planner:
    def __init__(self, seed: int, aims: Sequence[Aim]) -> None:
        self._chance = random.Random(seed)
        self._spent = dict.fromkeys(aims, 0)

    def plan(self, lineages: Sequence[Lineage], rivals: Sequence[Score]) -> WalkPlan:
        """`rivals` are all the scores to beat: the known ones, the starts' and the finds'."""
        chance = self._chance
        aim = min(self._spent, key=lambda it: self._spent[it] / it.share)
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
