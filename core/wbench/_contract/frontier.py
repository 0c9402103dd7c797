"""Dominance between scores."""

from collections.abc import Sequence

from wbench._contract.records import Objective, PuzzleReference, Score, Verdict

# The source of a generated puzzle's reference. Stored suites hold these words, so they cannot change.
GENERATED_SOURCE = "made by a short search, which a good agent will beat"
# The standings that count, the most trusted first.
_BY_TRUST = ("clean", "unconfirmed", "undecided", "tainted")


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


def holds_records(reference: PuzzleReference) -> bool:
    """Whether beating it is news. A generated puzzle's reference is only a yardstick."""
    return GENERATED_SOURCE not in reference.source


def undominated(
    scores: Sequence[Score], objectives: Sequence[Objective], rivals: Sequence[Score] = ()
) -> list[int]:
    """The positions of the scores that no rival covers and no other dominates. Of equals, the first stays."""
    if not scores or len(scores) + len(rivals) == 1:
        return list(range(len(scores)))
    import moocore

    points = [[score[o.name] for o in objectives] or [0] for score in (*rivals, *scores)]
    stays = moocore.is_nondominated(points, maximise=[o.higher_is_better for o in objectives] or False)
    return [index for index, does in enumerate(stays[len(rivals) :]) if does]


def frontier(verdicts: Sequence[Verdict], objectives: Sequence[Objective]) -> list[int]:
    """The positions of the verdicts that count and that no other displaces. Of equals, the first stays.

    A verdict displaces none whose standing is better than its own.
    """
    kept: list[int] = []
    for standing in _BY_TRUST:
        positions = [index for index, v in enumerate(verdicts) if v.counts and v.standing == standing]
        scores, rivals = ([verdicts[index].score or {} for index in each] for each in (positions, kept))
        kept += [positions[index] for index in undominated(scores, objectives, rivals)]
    return sorted(kept)
