"""Replies, read as `sparc-puzzle` reads them, so that scores can be compared."""

import functools
import re
from collections.abc import Sequence

from wbench import IllegalSolution, Puzzle, SolutionFormat
from wbench.kit import split_reasoning
from wbench_sparc.formats.records import board_of
from wbench_sparc.model.board import Line, Point
from wbench_sparc.model.solution import NO_FLAGS
from wbench_sparc.model.walk import DIRECTIONS, NO_ACTION

MAX_REPLY_LENGTH = 1_000_000
MAX_POINTS = 10_000
MAX_DIGITS = 20
MARKER = "####"

_POINT = re.compile(r"\((\d+),\s*(\d+)\)")
_ANSWER = re.compile(rf"(\A|{MARKER})[\s\[(`*]{{0,20}}{_POINT.pattern}")
_WORDS = "|".join(DIRECTIONS)
_ACTIONS = {name: action for action, word in enumerate(DIRECTIONS) for name in (word, str(action))}
# What programs and people send, which needs no search.
_BARE_REPLIES = {f"{lead}{name}": action for name, action in _ACTIONS.items() for lead in ("", "Final: ")}
# The first of these that matches wins. `?a` keeps a dotless i from passing for an i.
_ACTION_PATTERNS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"Final:\s*([0-3])\b",
        rf"Final:\s*((?a:{_WORDS}))\b",
        r"\b([0-3])\s*$",
        rf"\b((?a:{_WORDS}))\s*$",
    )
]
_point_text = functools.lru_cache(maxsize=1024)(str)


class ReplyFormat(SolutionFormat[Line]):
    """A model's reply: the `(x, y)` points after the last `####`, up to the first that is the exit."""

    name = "reply"
    game = "sparc"
    suffixes = (".txt", ".md")
    max_bytes = 4 * MAX_REPLY_LENGTH

    def read(self, text: str, puzzle: Puzzle) -> Line:
        if len(text) > MAX_REPLY_LENGTH:
            raise _past_limit(f"The reply is past the limit of {MAX_REPLY_LENGTH:,} characters.")
        goal = board_of(puzzle).exit
        points: list[Point] = []
        for match in _POINT.finditer(text.split(MARKER)[-1]):
            if max(len(match[1]), len(match[2])) > MAX_DIGITS:
                raise _past_limit(f"A coordinate is past the limit of {MAX_DIGITS} digits.")
            if len(points) == MAX_POINTS:
                raise _past_limit(f"The path is past the limit of {MAX_POINTS:,} points.")
            points.append((int(match[1]), int(match[2])))
            if points[-1] == goal:
                break
        return tuple(points)

    def write(self, solution: Sequence[Point], puzzle: Puzzle) -> str:
        return f"{MARKER} [{', '.join(map(_point_text, solution))}]\n"

    def recognises(self, text: str) -> bool:
        return _ANSWER.search(text) is not None


def read_action(text: str) -> int:
    """The action that a reply chooses in step play, or `NO_ACTION`."""
    if text in _BARE_REPLIES:
        return _BARE_REPLIES[text]
    if len(text) > MAX_REPLY_LENGTH:
        return NO_ACTION
    _, answer = split_reasoning(text)
    for pattern in _ACTION_PATTERNS:
        if match := pattern.search(answer):
            return _ACTIONS[match[1].lower()]
    return NO_ACTION


def _past_limit(message: str) -> IllegalSolution:
    return IllegalSolution(message, "limit", **NO_FLAGS)
