"""What scores are measured against: the community's frontiers, and TIS-100 Bench's published points."""

import functools
import hashlib
import re
from pathlib import Path

from wbench import Objective, ParetoScorer, Published, Reference, Score, UsageError, covers, read_text
from wbench_tis100.formats.assembler import quote
from wbench_tis100.model.puzzles import read_data

OBJECTIVES = (Objective("cycles"), Objective("nodes"), Objective("instructions"))
_INDEX_NAME = "solutions.psv"
_MAX_INDEX_BYTES = 1_000_000
_ARCHIVE_SCORE = re.compile(r"((?:[0-9]{1,9}/){2}[0-9]{1,9})(?:/([a-z]+))?")


class Tis100Scorer(ParetoScorer):
    games = ("tis100",)


@functools.cache
def shipped_reference() -> Reference:
    data = read_data("reference")
    return Reference(data["source"], {puzzle: _scores(text) for puzzle, text in data["frontiers"].items()})


@functools.cache
def published() -> Published:
    data = read_data("published")
    points = {
        model: {puzzle: _scores(text) for puzzle, text in solved.items()}
        for model, solved in data["points"].items()
    }
    return Published(data["source"], "benchmark", points)


@functools.cache
def archive_reference(checkout: Path) -> Reference:
    """The frontiers in a checkout of the leaderboard. Puzzles that it lacks keep the shipped ones."""
    indexes = sorted(checkout.glob(f"*/*/{_INDEX_NAME}"))
    if not indexes:
        raise UsageError(
            f"{checkout} holds no GROUP/PUZZLE/{_INDEX_NAME}. Give the top folder of the checkout."
        )
    found = {index.parent.name: frontier for index in indexes if (frontier := _read_index(index))}
    digest = hashlib.sha256(repr(found).encode()).hexdigest()[:12]
    source = f"checkout {checkout.name}, {len(found)} puzzles, frontiers {digest}"
    return Reference(source, {**shipped_reference().frontiers, **found})


def _read_index(path: Path) -> tuple[Score, ...]:
    scores: set[tuple[int, ...]] = set()
    for number, line in enumerate(read_text(path, _MAX_INDEX_BYTES).split("\n"), 1):
        if not line.strip():
            continue
        if not (match := _ARCHIVE_SCORE.fullmatch(line.partition("|")[0].strip())):
            raise UsageError(
                f"{path}, line {number}: {quote(line)} does not start with a score such as 83/8/8."
            )
        if not set(match[2] or "") & {"c", "h"}:
            scores.add(tuple(map(int, match[1].split("/"))))
    frontier: list[Score] = []
    for score in map(_named, sorted(scores)):  # In this order, no score covers an earlier one.
        if not any(covers(kept, score, OBJECTIVES) for kept in frontier):
            frontier.append(score)
    return tuple(frontier)


def _scores(text: str) -> tuple[Score, ...]:
    return tuple(_named(tuple(map(int, score.split("/")))) for score in text.split())


def _named(values: tuple[int, ...]) -> Score:
    return {objective.name: value for objective, value in zip(OBJECTIVES, values, strict=True)}
