"""Dominance between scores."""

from collections.abc import Iterable, Sequence

from wbench._contract.records import Objective, Score, Verdict


def covers(score: Score, other: Score, objectives: Sequence[Objective]) -> bool:
    """Whether `score` is at least as good as `other` in every objective."""
    return all(
        score[o.name] >= other[o.name] if o.higher_is_better else score[o.name] <= other[o.name]
        for o in objectives
    )


def is_new(score: Score, reference: Iterable[Score], objectives: Sequence[Objective]) -> bool:
    """Whether no reference score covers this one. A tie is not new."""
    return not any(covers(record, score, objectives) for record in reference)


def frontier(verdicts: Sequence[Verdict], objectives: Sequence[Objective]) -> list[int]:
    """The positions of the verdicts that count and that no other displaces. Of equals, the first stays."""

    def displaces(first: int, second: int) -> bool:
        if verdicts[first].standing == "tainted" and verdicts[second].standing != "tainted":
            return False
        return covers(verdicts[first].score or {}, verdicts[second].score or {}, objectives)

    kept: list[int] = []
    for index, verdict in enumerate(verdicts):
        if verdict.counts and not any(displaces(other, index) for other in kept):
            kept = [*(other for other in kept if not displaces(index, other)), index]
    return kept
