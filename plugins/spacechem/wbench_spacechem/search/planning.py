"""Choosing where the next walk begins, and what it is after.

Most finds come early in the first walks from a solution. So new members go first, and walks begin short.
"""

import random
from collections.abc import Sequence

from wbench_spacechem.model.solution import Score
from wbench_spacechem.search.lineages import Lineage, Member
from wbench_spacechem.search.walks import Plan

_FIRST_WALK_WORK = 120_000
_LEAST_RUNS_IN_A_WALK = 120
_MOST_GROWTH = 16

# What a factor of e in cycles is worth, as a multiple of the solution's symbols.
_FOR_SYMBOLS = (0.1, 0.2, 0.4)
_FOR_EITHER = (0.1, 0.2, 0.2, 0.3, 0.6, 1.0, 1.7, 3.0)
_FOR_CYCLES = (3.0, 6.0, 12.0)

_TEMPERATURES = (0.15, 0.35, 0.35, 0.6, 1.0, 1.6)
_MORE_EDITS = (15, 30, 55)
_IDLE_COST = 0.4
_END_BONUS = 3.0  # Records lie beyond the two ends of a frontier.
_RECORD_CHANCE = 0.6
_TIE_CHANCE = 0.7


def plan_walk(chance: random.Random, lineages: Sequence[Lineage], rivals: Sequence[Score]) -> Plan:
    """`rivals` are all the scores to beat: the known ones, the starts' and the finds'."""
    members = [(lineage, member) for lineage in lineages for member in lineage.frontier]
    fastest = min((member for _, member in members), key=lambda it: (it.score.cycles, it.score.symbols))
    smallest = min((member for _, member in members), key=lambda it: (it.score.symbols, it.score.cycles))
    promises = [_promise(member, member in (fastest, smallest), rivals) for _, member in members]
    [(lineage, member)] = chance.choices(members, promises)
    aims = [aim for end, aim in ((fastest, _FOR_CYCLES), (smallest, _FOR_SYMBOLS)) if member is end]
    weights = chance.choice(aims) if aims and chance.random() < _RECORD_CHANCE else _FOR_EITHER
    member.walks += 1
    cycles, reactors, symbols = member.score
    return Plan(
        lineage,
        designs=member.tie if member.tie and chance.random() < _TIE_CHANCE else member.designs,
        cycles=cycles,
        work=max(_FIRST_WALK_WORK, _LEAST_RUNS_IN_A_WALK * cycles * reactors)
        * min(member.walks, _MOST_GROWTH),
        seed=chance.getrandbits(63),
        reactor=chance.randrange(reactors),
        cycle_weight=chance.choice(weights) * max(1, symbols),
        temperature=chance.choice(_TEMPERATURES),
        idle_cost=_IDLE_COST,
        more_edits=chance.choice(_MORE_EDITS),
    )


def _promise(member: Member, is_end: bool, rivals: Sequence[Score]) -> float:
    """It falls with each walk from a member, and with each symbol that the member is behind the frontier."""
    cycles, reactors, symbols = member.score
    fewest = min([symbols, *(it.symbols for it in rivals if it.cycles <= cycles and it.reactors <= reactors)])
    worth = _END_BONUS if is_end else 1 / (1 + symbols - fewest) ** 2
    return worth / (1 + member.walks) ** 2
