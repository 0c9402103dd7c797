"""What a new point does to the reference frontier, in words."""

from collections.abc import Iterator, Sequence

from wbench import Objective, Score, covers

_BEATEN_NAMED = 3


def describe_new_point(score: Score, reference: Sequence[Score], objectives: Sequence[Objective]) -> str:
    """The records that the score breaks, then the points that it dominates or else the gap that it fills."""

    def label(point: Score) -> str:
        return "/".join(f"{point[o.name]:.10g}" for o in objectives)

    def order(point: Score) -> list[float]:
        return [_cost(point, o) for o in objectives]

    ordered = sorted(reference, key=order)
    beaten = [label(point) for point in ordered if covers(score, point, objectives)]
    before = [label(point) for point in ordered if order(point) < order(score)][-1:]
    after = [label(point) for point in ordered if order(point) > order(score)][:1]
    if len(beaten) > _BEATEN_NAMED:
        place = f"Beats {', '.join(beaten[:_BEATEN_NAMED])} and {len(beaten) - _BEATEN_NAMED} more."
    elif beaten:
        place = f"Beats {', '.join(beaten)}."
    elif before and after:
        place = f"Fills the gap between {before[0]} and {after[0]}."
    else:
        place = f"Extends the frontier beyond {(before or after)[0]}."
    return " ".join([*_broken_records(score, reference, objectives), place])


def best(scores: Sequence[Score], objective: Objective) -> float:
    return min(scores, key=lambda score: _cost(score, objective))[objective.name]


def _broken_records(
    score: Score, reference: Sequence[Score], objectives: Sequence[Objective]
) -> Iterator[str]:
    for objective in objectives:
        if all(_cost(score, objective) < _cost(point, objective) for point in reference):
            yield f"A record in {objective.name}, which stood at {best(reference, objective):.10g}."


def _cost(score: Score, objective: Objective) -> float:
    return -score[objective.name] if objective.higher_is_better else score[objective.name]
