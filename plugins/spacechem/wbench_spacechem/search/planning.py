"""Choosing where the next walk begins, and what it is after."""

import random
from collections.abc import Sequence

from wbench_spacechem.model.solution import Score
from wbench_spacechem.search.lineages import Lineage, Member
from wbench_spacechem.search.walks import Plan

WALK_WORK = 3_000_000
LEAST_RUNS = 200
SYMBOL_WEIGHTS = (0.1, 0.2, 0.4)
MIDDLE_WEIGHTS = (0.3, 0.6, 1.0, 1.7, 3.0)
CYCLE_WEIGHTS = (3.0, 6.0, 12.0)
TEMPERATURES = (0.15, 0.25, 0.4, 0.6, 0.9)
IDLE_COST = 0.4
MORE_EDITS = 45
END_BONUS = 2.0
TIE_CHANCE = 0.7


def plan_walk(
    chance: random.Random, lineages: Sequence[Lineage], rivals: Sequence[Score]
) -> tuple[Member, Plan]:
    """`rivals` are all the scores to beat: the known ones, the starts' and the finds'."""
    members = [(lineage, member) for lineage in lineages for member in lineage.frontier]
    fastest = min((member for _, member in members), key=lambda it: (it.score.cycles, it.score.symbols))
    smallest = min((member for _, member in members), key=lambda it: (it.score.symbols, it.score.cycles))
    promises = [
        (END_BONUS if member in (fastest, smallest) else _nearness(member.score, rivals)) / (2 + member.walks)
        for _, member in members
    ]
    [(lineage, member)] = chance.choices(members, promises)
    weights = SYMBOL_WEIGHTS + MIDDLE_WEIGHTS + CYCLE_WEIGHTS[:1]
    if member in (fastest, smallest) and fastest is not smallest and chance.random() < 0.6:
        weights = CYCLE_WEIGHTS if member is fastest else SYMBOL_WEIGHTS
    member.walks += 1
    score = member.score
    return member, Plan(
        lineage,
        designs=member.tie if member.tie and chance.random() < TIE_CHANCE else member.designs,
        cycles=score.cycles,
        work=WALK_WORK,
        seed=chance.getrandbits(63),
        reactor=chance.randrange(score.reactors),
        cycle_weight=chance.choice(weights) * max(1, score.symbols),
        temperature=chance.choice(TEMPERATURES),
        idle_cost=IDLE_COST,
        more_edits=MORE_EDITS,
    )


def _nearness(score: Score, rivals: Sequence[Score]) -> float:
    """1 on the frontier, and less for each symbol that a score is behind it."""
    as_good = [it.symbols for it in rivals if it.cycles <= score.cycles and it.reactors <= score.reactors]
    behind = 1 + score.symbols - min(score.symbols, *as_good, score.symbols)
    return 1 / (behind * behind)
