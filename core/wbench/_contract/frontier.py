"""Dominance between scores."""

from collections.abc import Sequence

from wbench._contract.records import Objective, PuzzleReference, Score, Verdict


def covers(score: Score, other: Score, objectives: Sequence[Objective]) -> bool:
    """Whether `score` is at least as good as `other` in every objective."""
    return all(
        score[o.name] >= other[o.name] if o.higher_is_better else score[o.name] <= other[o.name]
        for o in objectives
    )


def is_new(verdict: Verdict, reference: PuzzleReference, objectives: Sequence[Objective]) -> bool:
    """Whether a verdict may be a new point, and no score of the reference covers it. A tie is not new."""
    scores = (*reference.frontier, *reference.known)
    return verdict.can_be_new and not any(covers(score, verdict.score or {}, objectives) for score in scores)


def frontier(verdicts: Sequence[Verdict], objectives: Sequence[Objective]) -> list[int]:
    """The positions of the verdicts that count and that no other displaces. Of equals, the first stays."""

    def displaces(first: int, second: int) -> bool:
        if verdicts[second].can_be_new and not verdicts[first].can_be_new:
            return False
        if verdicts[first].standing == "tainted" and verdicts[second].standing == "undecided":
            return False
        return covers(verdicts[first].score or {}, verdicts[second].score or {}, objectives)

    kept: list[int] = []
    for index, verdict in enumerate(verdicts):
        if verdict.counts and not any(displaces(other, index) for other in kept):
            kept = [*(other for other in kept if not displaces(index, other)), index]
    return kept
