"""The community's frontiers, and the points that SpaceChem Bench published."""

import csv
import functools
import hashlib
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

import wbench
from wbench import Published, Reference, UsageError
from wbench.kit import Record, read_records, record_frontier
from wbench_spacechem.model.solution import OBJECTIVES, Score


@functools.cache
def bundled() -> Reference:
    rows = {row["level"]: row for row in _rows("reference.csv")}
    return Reference(
        "spacechem-archive a4a8798 of 2025-11-14",
        {level: _scores(row["frontier"]) for level, row in rows.items()},
        holders={level: tuple(row["holders"].split("|")) for level, row in rows.items()},
    )


@functools.cache
def published() -> Published:
    points: dict[str, dict[str, tuple[wbench.Score, ...]]] = {}
    for row in _rows("published.csv"):
        points.setdefault(row["model"], {})[row["level"]] = _scores(row["frontier"])
    costs = {row["model"]: float(row["cost_usd"]) for row in _rows("published_costs.csv")}
    source = "SpaceChem Bench by Wincon, snapshot 2026-11-04-v1"
    return Published(source, "benchmark", points, costs=costs, order=tuple(_lines("order.txt")))


@functools.lru_cache(maxsize=8)
def read_archive(folder: Path) -> Reference:
    """The frontiers in a checkout of the community archive, without bug and precognitive scores.

    A level that the checkout lacks keeps its bundled frontier.
    """
    frontiers, holders = dict(bundled().frontiers), dict(bundled().holders)
    tables = [path for path in sorted(folder.rglob("solutions.psv")) if path.parent.name in frontiers]
    if not tables:
        raise UsageError(f"{folder} holds no level's solutions.psv. Give a checkout of spacechem-archive.")
    for table in tables:
        best = _fair_frontier(table)
        frontiers[table.parent.name] = tuple(record.score for record in best)
        holders[table.parent.name] = tuple(record.holder for record in best)
    digest = hashlib.sha256(repr(frontiers).encode()).hexdigest()[:8]
    return Reference(f"spacechem-archive checkout, scores {digest}", frontiers, holders=holders)


def _fair_frontier(table: Path) -> list[Record]:
    records = read_records(table, OBJECTIVES)
    if not records:
        raise UsageError(f"{table} is empty. Restore it or delete it.")
    return record_frontier([record for record in records if not record.flags], OBJECTIVES)


def _rows(name: str) -> Iterator[dict[str, str]]:
    return csv.DictReader(_lines(name))


def _lines(name: str) -> list[str]:
    return (files("wbench_spacechem") / "data" / name).read_text("utf-8").splitlines()


def _scores(text: str) -> tuple[wbench.Score, ...]:
    return tuple(Score(*map(int, score.split("-")))._asdict() for score in text.split())
