"""One walk, as Python sees it: it sets up the kernel's arrays and reads designs back."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from wbench_spacechem.kernel.state import NEVER, NONE, Records
from wbench_spacechem.model.solution import Score
from wbench_spacechem.search.designs.installing import install_all
from wbench_spacechem.search.kernel.state import WALK, Workshop
from wbench_spacechem.search.kernel.walking import walk_on
from wbench_spacechem.search.lineages import Lineage
from wbench_spacechem.search.menus import fill_menus
from wbench_spacechem.search.packing import as_records, count_symbols
from wbench_spacechem.sim.machine import load
from wbench_spacechem.sim.records import Assumption

_RATE_GUARD = (NONE, 0, 0)
_RATE_QUOTA, _ASSUMPTION_QUOTA = 3, 1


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
        machine, saved = load(factory, find_loops=not factory.level.is_random)
        designs = as_records(plan.designs)
        install_all(designs, machine.reactors)
        walks = np.frombuffer(bytearray(WALK.itemsize), WALK)
        self._shop = Workshop(walks, donors, machine.sources.copy(), machine, saved)
        self._record = record = walks[0]
        for name in ("reactor", "cycle_weight", "temperature", "idle_cost", "more_edits"):
            record[name] = getattr(plan, name)
        record["candidate"]["design"] = designs[plan.reactor]
        record["editor"]["random"] = plan.seed | 1
        fill_menus(record["editor"], factory, factory.reactor_units[plan.reactor], donors)
        if factory.level.is_random:
            self._set_guards(assumptions)
        self._other_symbols = count_symbols(plan.designs) - count_symbols([plan.designs[plan.reactor]])
        record["bar"] = NEVER
        self.lower_bar(member.score for member in plan.lineage.frontier)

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
