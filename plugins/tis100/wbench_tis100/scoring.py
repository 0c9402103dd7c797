"""What scores are measured against: the community's frontiers, and TIS-100 Bench's published points."""

import functools
import hashlib
from pathlib import Path

from wbench import Published, Reference, Score, UsageError
from wbench.kit import Record, plural, read_records, record_frontier
from wbench_tis100.formats.archive import INDEX_NAME
from wbench_tis100.model.program import OBJECTIVES
from wbench_tis100.model.puzzles import read_data

_ORDER = Path(__file__).parent / "data" / "order.txt"


@functools.cache
def shipped_reference() -> Reference:
    data = read_data("reference")
    return Reference(
        data["source"],
        frontiers={puzzle: tuple(map(_score, records)) for puzzle, records in data["frontiers"].items()},
        known={puzzle: _scores(text) for puzzle, text in data["known"].items()},
        holders={puzzle: tuple(records.values()) for puzzle, records in data["frontiers"].items()},
    )


@functools.cache
def published() -> Published:
    data = read_data("published")
    points = {
        model: {puzzle: _scores(text) for puzzle, text in solved.items()}
        for model, solved in data["points"].items()
    }
    order = tuple(_ORDER.read_text(encoding="utf-8").split())
    return Published(data["source"], "benchmark", points, costs=data["costs"], order=order)


@functools.cache
def archive_reference(checkout: Path) -> Reference:
    """The frontiers in a checkout of the leaderboard. Puzzles that it lacks keep the shipped ones."""
    indexes = sorted(checkout.glob(f"*/*/{INDEX_NAME}"))
    if not indexes:
        raise UsageError(
            f"{checkout} holds no GROUP/PUZZLE/{INDEX_NAME}. Give the top folder of the checkout."
        )
    records = {index.parent.name: found for index in indexes if (found := _clean_frontier(index))}
    frontiers = {puzzle: tuple(record.score for record in found) for puzzle, found in records.items()}
    holders = {puzzle: tuple(record.holder for record in found) for puzzle, found in records.items()}
    digest = hashlib.sha256(repr(frontiers).encode()).hexdigest()[:12]
    source = f"checkout {checkout.name}, {plural(len(frontiers), 'puzzle')}, frontiers {digest}"
    shipped = shipped_reference()
    return Reference(
        source, {**shipped.frontiers, **frontiers}, shipped.known, {**shipped.holders, **holders}
    )


def _clean_frontier(index: Path) -> list[Record]:
    clean = [record for record in read_records(index, OBJECTIVES) if not set(record.flags) & {"c", "h"}]
    return record_frontier(clean, OBJECTIVES)


def _scores(text: str) -> tuple[Score, ...]:
    return tuple(map(_score, text.split()))


def _score(text: str) -> Score:
    return {objective.name: int(value) for objective, value in zip(OBJECTIVES, text.split("/"), strict=True)}
