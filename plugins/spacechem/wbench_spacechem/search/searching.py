"""The search on one level: short walks from the members of its lineages, with every find run afresh."""

from collections import deque
from collections.abc import Sequence

import numpy as np

import wbench
from wbench import Find, Search, Start, Verdict
from wbench_spacechem.kernel.state import Records
from wbench_spacechem.model.legality import build
from wbench_spacechem.model.level import Level
from wbench_spacechem.model.solution import Score, Solution
from wbench_spacechem.search.lineages import Lineage, Member, covers
from wbench_spacechem.search.running import CANNOT_BEGIN, FOUND, MAX_GUARDS
from wbench_spacechem.search.walks import AIMS, Aim, Planner, Walk
from wbench_spacechem.sim.packing import as_records
from wbench_spacechem.sim.records import Assumption
from wbench_spacechem.sim.verify import BUDGET_CYCLES, judge

_MOST_STARTS = 40
_MOST_MEMBERS, _LEAST_MEMBERS_IN_A_LINEAGE = 300, 8
_LONGEST_RUN = 500_000  # In cycles times reactors. A start that takes longer only lends parts.
_WORK_IN_A_CALL = 4_000_000
_MOST_TRIALS = 400  # About as many runs as the precognition check of a find may take.
_STRIKE_SHARE = 4  # A false find costs its walk this part of its length.


class ReactorSearch(Search[Solution]):
    """Edits the programs and features of one reactor at a time."""

    def __init__(
        self,
        level: Level,
        starts: Sequence[Start[Solution]],
        seed: int,
        known: Sequence[wbench.Score],
        max_cycles: int,
        aims: Sequence[Aim] = AIMS,
    ) -> None:
        self._level, self._max_cycles = level, max_cycles
        self._planner = Planner(seed, aims)
        scores = [_score(start.verdict.score or {}) for start in starts]
        self._known = [_score(score) for score in known]
        self._clean_scores = [
            it for it, start in zip(scores, starts, strict=True) if start.verdict.can_be_new
        ]
        self._positions = self._best_starts(starts, scores)
        capacity = max(_LEAST_MEMBERS_IN_A_LINEAGE, _MOST_MEMBERS // max(1, len(self._positions)))
        self._lenders = [
            Lineage(level, starts[position].solution, scores[position], bit, capacity)
            for bit, position in enumerate(self._positions)
        ]
        self._lineages = [
            lineage
            for lineage, position in zip(self._lenders, self._positions, strict=True)
            if starts[position].verdict.can_be_new
            and 0 < scores[position].cycles * scores[position].reactors <= _LONGEST_RUN
        ]
        self._assumptions: deque[Assumption] = deque(maxlen=MAX_GUARDS - 1)
        self._finds: dict[Member, Find[Solution]] = {}
        self._walk: Walk | None = None

    def advance(self, steps: int) -> int:
        tried = work = 0
        while self._lineages and tried < steps and (work < _WORK_IN_A_CALL or tried == 0):
            walk = self._walk = self._walk or self._begin_walk()
            tried, work = tried - walk.tried, work - walk.work
            status = walk.advance(steps - tried - walk.tried, _WORK_IN_A_CALL)
            if status == FOUND:
                self._examine(walk)
            tried, work = tried + walk.tried, work + walk.work
            if status == CANNOT_BEGIN or walk.work >= walk.plan.work:
                self._end_walk(walk, has_begun=status != CANNOT_BEGIN)
        return tried

    def finds(self) -> Sequence[Find[Solution]]:
        return list(self._finds.values())

    def refute(self, find: Find[Solution], verdict: Verdict) -> None:
        for member in [member for member, own in self._finds.items() if own == find]:
            next(lineage for lineage in self._lineages if member in lineage.descendants).remove(member)
        self._walk = None
        self._update_finds()

    def _best_starts(self, starts: Sequence[Start[Solution]], scores: Sequence[Score]) -> list[int]:
        """The positions of as many starts as fit: clean ones first, and of those the least often beaten."""

        def rank(position: int) -> tuple[bool, int]:
            beaten_by = sum(covers(score, scores[position]) for score in self._clean_scores)
            return not starts[position].verdict.can_be_new, beaten_by

        return sorted(sorted(range(len(starts)), key=rank)[:_MOST_STARTS])

    def _begin_walk(self) -> Walk:
        rivals = [*self._known, *self._clean_scores, *(member.score for member in self._finds)]
        plan = self._planner.plan(self._lineages, rivals)
        return Walk(plan, self._donors(plan.lineage, plan.reactor), self._assumptions)

    def _donors(self, lineage: Lineage, reactor: int) -> Records:
        """The starts' reactors of the same type, whose every symbol is therefore legal here."""
        kind = lineage.reactors[reactor].building.type
        return as_records(
            [
                design
                for lender in self._lenders
                for unit, design in zip(lender.reactors, lender.start.designs, strict=True)
                if unit.building.type == kind
            ]
        )

    def _end_walk(self, walk: Walk, has_begun: bool) -> None:
        self._walk = None
        frontier, tie = walk.plan.lineage.frontier, walk.tie()
        for member in frontier:
            if tie and member.score == tie[1]:
                member.tie = tie[0]
            elif not has_begun and member.tie == walk.plan.designs:
                member.tie = None  # Pruning it changed its run.
            elif not has_begun and member.designs == walk.plan.designs:
                raise AssertionError(f"The search cannot repeat the run that scored {member.score}.")

    def _examine(self, walk: Walk) -> None:
        """Judge a walk's find as the verifier would, and keep it if it is clean."""
        lineage = walk.plan.lineage
        designs, claimed = walk.found()
        walk.lower_bar([claimed])
        factory = build(self._level, lineage.solution(designs, claimed))
        budget = min(BUDGET_CYCLES, _MOST_TRIALS * claimed.cycles)
        judgement = judge(factory, min(self._max_cycles, claimed.cycles), budget)
        score, check = judgement.outcome.score, judgement.precognition
        walk.charge(claimed.cycles * claimed.reactors * (1 + (check.trials if check else 0)))
        if score and (check is None or check.is_precognitive is False):
            lineage.add(Member(designs, score), precious=list(self._finds))
            self._update_finds()
        elif check:
            walk.charge(walk.plan.work // _STRIKE_SHARE)
            if check.assumption and check.assumption not in self._assumptions:
                self._assumptions.append(check.assumption)

    def _update_finds(self) -> None:
        members = [(member, lineage) for lineage in self._lineages for member in lineage.frontier]
        earlier, self._finds = self._finds, {}
        beaten = list(self._clean_scores)
        for member, lineage in sorted(members, key=lambda it: (it[0].score, it[0] not in earlier)):
            if not any(covers(score, member.score) for score in beaten):
                beaten.append(member.score)
                self._finds[member] = earlier.get(member) or self._find(lineage, member)

    def _find(self, lineage: Lineage, member: Member) -> Find[Solution]:
        lenders = int(np.bitwise_or.reduce(as_records(member.designs)["lenders"]))
        sources = tuple(position for bit, position in enumerate(self._positions) if (lenders >> bit) & 1)
        return Find(lineage.solution(member.designs, member.score), member.score._asdict(), sources)


def _score(score: wbench.Score) -> Score:
    return Score(*(int(score[name]) for name in Score._fields))
