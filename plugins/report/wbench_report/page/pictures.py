"""Solutions as text, with a bounded number of pictures and traces."""

import base64
import logging
from collections import Counter
from collections.abc import Iterator
from typing import Any

from wbench import Game, Submission
from wbench_report.page.packs import Pack, image_json, pack_key
from wbench_report.study import Attempt, Study


def solution_key(attempt: Attempt, submission: Submission) -> str:
    """Agents that hand in the same text for the same puzzle share a pack."""
    return pack_key("solution", attempt.game.name, attempt.puzzle.digest(), attempt.text(submission))


def solution_packs(study: Study, pictures: int, traces: int, frames: int) -> Iterator[Pack]:
    can_trace = type(study.game).trace is not Game.trace
    can_draw = type(study.game).draw is not Game.draw
    for position, (key, (attempt, submission)) in enumerate(_by_interest(study).items()):
        assert attempt.run is not None
        game, puzzle, text = attempt.run.game, attempt.puzzle, attempt.text(submission)
        content: dict[str, Any] = {
            "text": text,
            "images": [],
            "are_pictures_left_out": can_draw and position >= pictures,
            "is_trace_left_out": can_trace and not traces,
        }
        if not submission.verdict.counts:
            content["briefing"] = attempt.briefing
        trace = None
        try:
            if (data := game.format.to_bytes(attempt.shared(text))) != attempt.shared(text).encode(
                errors="replace"
            ):
                content["binary"] = base64.b64encode(data).decode()
            if position < pictures:
                images = game.draw(puzzle, game.format.read(text, puzzle))
                content["images"] = list(map(image_json, images))
            if traces and submission.verdict.status != "illegal":
                # One frame more than is kept tells whether the run goes on.
                trace = game.trace(puzzle, game.format.read(text, puzzle), frames + 1)
        except Exception as error:  # A game's bug costs one picture, and not the report.
            content["problem"] = problem = attempt.shared_problem(f"{type(error).__name__}: {error}")
            logging.getLogger("wbench").warning("Cannot draw %s: %s", submission.file, problem)
        if trace and trace.frames:
            traces -= 1
            content["trace"] = pack_key("trace", key)
            recording = {
                "board": image_json(trace.board),
                "frames": list(map(image_json, trace.frames[:frames])),
                "panels": list(trace.panels.items()),
                "is_cut_short": len(trace.frames) > frames,
            }
            yield Pack.of_json(content["trace"], attempt.shared(recording), is_bulk=True)
        yield Pack.of_json(key, attempt.shared(content))


def _by_interest(study: Study) -> dict[str, tuple[Attempt, Submission]]:
    """New points first, then a solution of each puzzle in turn, so that few traces still span the suite.

    Those that their own episode bettered come last.
    """
    seen: Counter[str] = Counter()
    ranked = []
    for attempt in study.attempts:
        for submission, is_new in attempt.shown:
            seen[attempt.puzzle.id] += 1
            ranked.append(((not is_new, seen[attempt.puzzle.id]), attempt, submission))
    shown = [(attempt, submission) for _, attempt, submission in sorted(ranked, key=lambda row: row[0])]
    bettered = [(attempt, submission) for attempt in study.attempts for submission in attempt.bettered]
    solutions: dict[str, tuple[Attempt, Submission]] = {}
    for attempt, submission in (*shown, *bettered):
        solutions.setdefault(solution_key(attempt, submission), (attempt, submission))
    return solutions
