"""The new points in a run of `wbench improve`."""

from pathlib import Path
from typing import NamedTuple

import wbench


class NewPoint(NamedTuple):
    path: Path
    puzzle: wbench.Puzzle
    score: tuple[int, ...]
    is_record: bool


def new_points(path):
    run = wbench.Run(path)
    game, puzzles = run.game, {puzzle.id: puzzle for puzzle in run.puzzles}
    models = game.published().points.values()
    for result in run.results:
        puzzle = puzzles[result.puzzle]
        reference = game.reference_for(puzzle)
        published = [score for points in models for score in points.get(puzzle.id, ())]
        known = [*reference.frontier, *reference.known, *published]
        others = [*known, *result.records.get("before", ())]
        finds = {each["file"] for each in result.records.get("lineage", ()) if each["is_find"]}
        for submission in result.submissions:
            score, is_find = submission.verdict.score, submission.file in finds
            is_known = any(wbench.covers(other, score, game.objectives) for other in known)
            if is_find and submission.verdict.standing == "clean" and not is_known:
                is_record = any(all(score[name] < old[name] for old in others) for name in score)
                point = tuple(int(score[objective.name]) for objective in game.objectives)
                yield NewPoint(path / "solutions" / submission.file, puzzle, point, is_record)
