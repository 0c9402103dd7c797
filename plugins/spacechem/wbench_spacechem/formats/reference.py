"""The community's frontiers, and the points that SpaceChem Bench published."""

import csv
import functools
import hashlib
import re
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

import wbench
from wbench import Published, Reference, UsageError, read_text
from wbench_spacechem.model.solution import Score

_MAX_TABLE_BYTES = 1_000_000
_SCORE = re.compile(r"([0-9][0-9,]{0,15})/([0-9]{1,9})/([0-9]{1,9})(/B?P?)?")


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
    return Published("SpaceChem Bench by Wincon, snapshot 2026-11-04-v1", "benchmark", points)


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
        best = _frontier(_fair_scores(table))
        frontiers[table.parent.name] = tuple(score._asdict() for score in best)
        holders[table.parent.name] = tuple(best.values())
    digest = hashlib.sha256(repr(frontiers).encode()).hexdigest()[:8]
    return Reference(f"spacechem-archive checkout, scores {digest}", frontiers, holders=holders)


def _fair_scores(table: Path) -> dict[Score, str]:
    """The scores without a flag, each with the first author who is listed for it."""
    text = read_text(table, _MAX_TABLE_BYTES)
    if not text.strip():
        raise UsageError(f"{table} is empty. Restore it or delete it.")
    authors: dict[Score, str] = {}
    for number, line in enumerate(text.split("\n"), 1):
        field, author, *_ = [part.strip() for part in f"{line}|".split("|")]
        match = _SCORE.fullmatch(field)
        if line.strip() and not match:
            raise UsageError(f"{table}, line {number}: {field[:40]!r} is no score such as 333/1/79.")
        if match and not match[4]:
            authors.setdefault(Score(int(match[1].replace(",", "")), int(match[2]), int(match[3])), author)
    return authors


def _frontier(authors: dict[Score, str]) -> dict[Score, str]:
    kept: dict[Score, str] = {}
    for score in sorted(authors):
        if not any(other.reactors <= score.reactors and other.symbols <= score.symbols for other in kept):
            kept[score] = authors[score]
    return kept


def _rows(name: str) -> Iterator[dict[str, str]]:
    return csv.DictReader((files("wbench_spacechem") / "data" / name).read_text("utf-8").splitlines())


def _scores(text: str) -> tuple[wbench.Score, ...]:
    return tuple(Score(*map(int, score.split("-")))._asdict() for score in text.split())
