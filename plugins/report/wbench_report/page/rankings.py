"""A study's leaderboards: of all puzzles, and of each group of them."""

import functools
from collections.abc import Mapping, Sequence

import attrs

import wbench
from wbench import Entry, Leaderboard, Metric, Puzzle, Run, ScoreTable
from wbench_report.study import Attempt, Study, is_judged

_MAX_GROUP_VALUES = 40
_LEADING_GROUPS = ("difficulty", "level", "mechanic")
_DIFFICULTIES = ("easy", "medium", "hard")


@attrs.frozen
class Slice:
    """The leaderboard, by agent's name, of the puzzles with one label. All puzzles have an empty `group`."""

    group: str
    value: str
    puzzle_ids: Sequence[str]
    rows: Mapping[str, Entry]

    @property
    def key(self) -> str:
        return f"{self.group}:{self.value}" if self.group else ""


@attrs.frozen
class Scale:
    """The values at the two ends of a bar."""

    low: float
    high: float

    def share(self, value: float) -> float:
        return max(0, value - self.low) / (self.high - self.low or 1)


class Rankings:
    """Every ranking of a report, as the core computes it.

    Attributes:
        puzzles: Those that a run played, in the suite's order.
        apart: Published rows that compare with no run, by name.
        agents: The others with results on single puzzles: the study's runs, then the published models.
    """

    def __init__(self, study: Study) -> None:
        self.study = study
        self._names: dict[Run | None, str] = {run: name for name, run in study.runs.items()}
        self.puzzles = list({p.id: p for puzzles in study.puzzles.values() for p in puzzles}.values())
        self.board = self._leaderboard({})
        self.apart = self._rows_apart()
        self.overall = self._slice("", "", self.board)
        self.metrics = {
            name: metric
            for name, metric in self.board.metrics.items()
            if any(name in entry.estimates for entry in self.board.entries)
        }
        scored = [(n, e) for n, e in self.overall.rows.items() if e.table and e.source != "pooled"]
        self.agents = dict(sorted(scored, key=lambda row: row[1].run is None))

    @property
    def main_metric(self) -> Metric:
        """The weightiest metric that is an average, since counts are mostly zero on single puzzles."""
        scored = {name for entry in self.agents.values() if entry.run for name in entry.estimates}
        names = [name for name in (*self.study.game.ranking, "solved") if name in scored]
        return next(self.metrics[name] for name in names if not self.metrics[name].total)

    @property
    def columns(self) -> list[Metric]:
        """The main metric, then the others that rank, then the rest."""
        names = [self.main_metric.name, *self.study.game.ranking, *self.metrics]
        return [self.metrics[name] for name in dict.fromkeys(names) if name in self.metrics]

    @functools.cached_property
    def tables(self) -> dict[str, ScoreTable]:
        """Each agent's values without its unfinished episodes, which only a leaderboard counts as zeros."""
        tables = {name: entry.table for name, entry in self.agents.items() if entry.table}
        for name, run in self.study.runs.items():
            if run.unfinished:
                judged = filter(is_judged, self.study.results[name])
                tables[name] = wbench.score_table(self.study.game, self.study.puzzles[name], judged)
        return tables

    @functools.cached_property
    def marks(self) -> dict[str, list[str]]:
        """What sets a run apart from the ranked ones, by its name. Every view shows it."""
        marks = {}
        for name, run in self.study.runs.items():
            entry = self.agents[name]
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
        labels = _labels(self.puzzles if self.apart else self.board.puzzles, self.study.game.spread_by)
        return [self._slice(group, value, self._leaderboard({group: value})) for group, value in labels]

    @functools.cached_property
    def published_attempts(self) -> list[Attempt]:
        puzzles = {puzzle.id: puzzle for puzzle in self.board.puzzles}
        return [
            Attempt(self.study.game, name, puzzles[result.puzzle], result)
            for name, entry in self.agents.items()
            for result in (() if entry.run else entry.results)
        ]

    def scales(self, rows: Mapping[str, Entry]) -> dict[str, Scale]:
        """A scale for each metric that the rows have."""
        scales: dict[str, Scale] = {}
        for name, metric in self.board.metrics.items():
            if found := [entry.estimates[name] for entry in rows.values() if name in entry.estimates]:
                usual = metric.bounds[1] if metric.bounds and not metric.total else 0
                ends = [end for each in found for end in (each.mean, each.low, each.high) if end is not None]
                # Only a negative mean moves zero off the left edge. An interval alone is cut there.
                low = min(ends) if any(each.mean < 0 for each in found) else 0
                scales[name] = Scale(low, max(usual, *ends))
        return scales

    def _rows_apart(self) -> dict[str, Entry]:
        published = self.study.game.published()
        entries = [entry for entry in self.board.entries if entry.source == "published"]
        if not published:
            return {}
        if not entries:
            entries = list(wbench.leaderboard(self.study.game).entries)
        elif not published.why_unranked:
            their_puzzles = {result.puzzle for entry in entries for result in entry.results}
            if not their_puzzles or any(puzzle.id in their_puzzles for puzzle in self.puzzles):
                return {}
        return {entry.agent: entry for entry in entries}

    def _leaderboard(self, groups: Mapping[str, str]) -> Leaderboard:
        game = self.study.game
        return wbench.leaderboard(
            game, list(self.study.runs.values()), groups=groups, pool=bool(self.study.reference_sources)
        )

    def _slice(self, group: str, value: str, board: Leaderboard) -> Slice:
        left_out = {"published"} if self.apart else set()
        if sum(entry.rank is not None and entry.source not in left_out for entry in board.entries) < 2:
            left_out.add("pooled")
        rows = {
            self._names.get(entry.run, entry.agent): entry
            for entry in board.entries
            if entry.estimates and entry.source not in left_out
        }
        puzzles = self.puzzles if self.apart else board.puzzles
        ids = [puzzle.id for puzzle in puzzles if not group or puzzle.groups.get(group) == value]
        return Slice(group, value, ids, rows)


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
