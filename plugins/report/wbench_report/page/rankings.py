"""A study's tables: of all puzzles, and of each group of them."""

import functools
from collections.abc import Mapping, Sequence

import attrs

import wbench
from wbench import Entry, Leaderboard, Metric, Puzzle, Run, Table
from wbench_report.study import Attempt, Study

_MAX_GROUP_VALUES = 40
_LEADING_GROUPS = ("difficulty", "level", "mechanic")
_DIFFICULTIES = ("easy", "medium", "hard")


@attrs.frozen
class Scale:
    """The values at the two ends of a bar."""

    low: float
    high: float

    def share(self, value: float) -> float:
        return max(0, value - self.low) / (self.high - self.low or 1)


@attrs.frozen
class Ranking:
    """A table, with its rows by the names that the page gives them."""

    table: Table
    rows: Mapping[str, Entry]

    @property
    def columns(self) -> list[Metric]:
        """The metrics that have values: those that rank, the main one, and then the rest."""
        metrics = dict.fromkeys([*self.table.ranking, self.table.main, *self.table.metrics.values()])
        return [m for m in metrics if any(m.name in entry.estimates for entry in self.rows.values())]

    @property
    def deciding(self) -> Metric:
        """The weightiest metric in which the ranked rows differ. It gets the bar."""
        ranked = [entry.estimates for entry in self.rows.values() if entry.rank is not None]
        ranking = self.table.ranking
        differing = (m for m in ranking if len({row[m.name].mean for row in ranked if m.name in row}) > 1)
        return next(differing, ranking[0])

    @property
    def scales(self) -> dict[str, Scale]:
        scales = {}
        for metric in self.columns:
            found = [e.estimates[metric.name] for e in self.rows.values() if metric.name in e.estimates]
            usual = metric.bounds[1] if metric.bounds and not metric.total else 0
            ends = [end for each in found for end in (each.mean, each.low, each.high) if end is not None]
            # Only a negative mean moves zero off the left edge. An interval alone is cut there.
            low = min(ends) if any(each.mean < 0 for each in found) else 0
            scales[metric.name] = Scale(low, max(usual, *ends))
        return scales


@attrs.frozen
class Slice:
    """The tables of the puzzles with one label. All puzzles have an empty `group`."""

    group: str
    value: str
    rankings: Sequence[Ranking]

    @property
    def key(self) -> str:
        return f"{self.group}:{self.value}" if self.group else ""


class Rankings:
    """Every ranking of a report, as the core computes it.

    Attributes:
        puzzles: Those that a run played, each with the reference of the first table that has it.
        agents: The rows of each agent with results on single puzzles: the runs, then the published models.
            A published model may be in several tables.
    """

    def __init__(self, study: Study) -> None:
        self.study = study
        self._names: dict[Run | None, str] = {run: name for name, run in study.runs.items()}
        self.overall = self._slice("", "", study.board)
        self.puzzles: dict[str, tuple[Table, Puzzle]] = {}
        for table in study.board.tables:
            self.puzzles |= {p.id: (table, p) for p in table.puzzles if p.id not in self.puzzles}
        rows = [row for ranking in self.overall.rankings for row in ranking.rows.items()]
        self.agents: dict[str, list[Entry]] = {}
        for name, entry in sorted(rows, key=lambda row: row[1].run is None):
            if entry.table and entry.source != "pooled":
                self.agents.setdefault(name, []).append(entry)

    @property
    def metrics(self) -> list[Metric]:
        """Those of all tables. The first is the one that charts open with."""
        rankings = self.overall.rankings
        return list(
            {m.name: m for each in rankings for m in (rankings[0].table.main, *each.columns)}.values()
        )

    @functools.cached_property
    def apart(self) -> Ranking | None:
        """The published rows as a table of their own, if they are in no run's table."""
        if any(entry.source == "published" for entry in self.study.board.entries):
            return None
        tables = wbench.leaderboard(self.study.game).tables
        return self._ranking(tables[0]) if tables else None

    @functools.cached_property
    def marks(self) -> dict[str, list[str]]:
        """What sets a run apart from the ranked ones, by its name. Every view shows it."""
        marks = {}
        for name, run in self.study.runs.items():
            [entry] = self.agents[name]
            marks[name] = list(entry.marks if entry.rank is None else run.manifest.marks)
            if limit := run.cost_limit_reached:
                marks[name].append(f"stopped by {limit}")
        return marks

    @property
    def runs_by_marks(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for name, marks in self.marks.items():
            if marks:
                groups.setdefault("; ".join(marks), []).append(name)
        return groups

    @functools.cached_property
    def slices(self) -> list[Slice]:
        labels = _labels([puzzle for _, puzzle in self.puzzles.values()], self.study.game.spread_by)
        return [self._slice(group, value, self.study.leaderboard({group: value})) for group, value in labels]

    @functools.cached_property
    def published_attempts(self) -> list[Attempt]:
        attempts: dict[tuple[str, str], Attempt] = {}
        for table in self.study.board.tables:
            puzzles = {puzzle.id: puzzle for puzzle in table.puzzles}
            for entry in table.entries:
                for result in entry.results if entry.source == "published" else ():
                    attempt = Attempt(table.game, entry.agent, puzzles[result.puzzle], result)
                    attempts.setdefault((entry.agent, result.puzzle), attempt)
        return list(attempts.values())

    def _slice(self, group: str, value: str, board: Leaderboard) -> Slice:
        return Slice(group, value, list(map(self._ranking, board.tables)))

    def _ranking(self, table: Table) -> Ranking:
        is_pooled = table.reference and sum(entry.rank is not None for entry in table.entries) > 1
        entries = [entry for entry in table.entries if is_pooled or entry.source != "pooled"]
        return Ranking(table, {self._names.get(entry.run, entry.agent): entry for entry in entries})


def _labels(puzzles: Sequence[Puzzle], leading: str | None) -> list[tuple[str, str]]:
    """Each group's values, unless it has too few or too many to tell puzzles apart by."""
    groups: dict[str, set[str]] = {name: set() for name in (leading, *_LEADING_GROUPS) if name}
    for puzzle in puzzles:
        for group, value in puzzle.groups.items():
            groups.setdefault(group, set()).add(value)
    return [
        (group, value)
        for group, values in groups.items()
        if 1 < len(values) <= _MAX_GROUP_VALUES
        for value in sorted(values, key=_natural_order)
    ]


def _natural_order(value: str) -> tuple[int, str]:
    if value in _DIFFICULTIES:
        return _DIFFICULTIES.index(value), value
    return len(_DIFFICULTIES) + (len(value) if value.isdecimal() else 0), value
