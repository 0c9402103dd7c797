"""A study's leaderboards: of all puzzles, and of each group of them."""

import functools
from collections.abc import Mapping, Sequence

import attrs

import wbench
from wbench import Entry, Leaderboard, Metric, Puzzle, Run
from wbench_report.study import Attempt, Study

_MAX_GROUP_VALUES = 40
_LEADING_GROUPS = ("difficulty", "level", "mechanic")
_DIFFICULTIES = ("easy", "medium", "hard")


@attrs.frozen
class Slice:
    """The leaderboard, by agent's name, of the puzzles with one label. All puzzles have an empty `group`."""

    group: str
    value: str
    puzzles: int
    rows: Mapping[str, Entry]

    @property
    def key(self) -> str:
        return f"{self.group}:{self.value}" if self.group else ""


class Rankings:
    """Every ranking of a report, as the core computes it.

    Attributes:
        agents: Those with results on single puzzles, by name: the study's runs, then the published models.
    """

    def __init__(self, study: Study) -> None:
        self.study = study
        self._names: dict[Run | None, str] = {run: name for name, run in study.runs.items()}
        self.board = self._leaderboard({})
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
        names = [name for name in (*self.study.game.ranking, "solved") if name in self.metrics]
        return next(self.metrics[name] for name in names if not self.metrics[name].total)

    @property
    def columns(self) -> list[Metric]:
        """The main metric, then the others that rank, then the rest."""
        names = [self.main_metric.name, *self.study.game.ranking, *self.metrics]
        return [self.metrics[name] for name in dict.fromkeys(names) if name in self.metrics]

    @functools.cached_property
    def puzzles(self) -> list[Puzzle]:
        """Those that a run played, in the suite's order."""
        return list({p.id: p for puzzles in self.study.puzzles.values() for p in puzzles}.values())

    @functools.cached_property
    def slices(self) -> list[Slice]:
        labels = _labels(self.board.puzzles, self.study.game.spread_by)
        return [self._slice(group, value, self._leaderboard({group: value})) for group, value in labels]

    @functools.cached_property
    def published_attempts(self) -> list[Attempt]:
        puzzles = {puzzle.id: puzzle for puzzle in self.board.puzzles}
        return [
            Attempt(self.study.game, name, puzzles[result.puzzle], result)
            for name, entry in self.agents.items()
            for result in (() if entry.run else entry.results)
        ]

    @functools.cached_property
    def other_suite_rows(self) -> dict[str, Entry]:
        """Published rows that the leaderboard leaves out, because no ranked run played their task."""
        if not self.study.game.published() or any(e.source == "published" for e in self.board.entries):
            return {}
        return {entry.agent: entry for entry in wbench.leaderboard(self.study.game).entries}

    def scales(self, rows: Mapping[str, Entry]) -> dict[str, float]:
        """For each metric that the rows have, the value at which a bar is full."""
        scales: dict[str, float] = {}
        for name, metric in self.metrics.items():
            if found := [entry.estimates[name] for entry in rows.values() if name in entry.estimates]:
                usual = metric.bounds[1] if metric.bounds and not metric.total else 0
                scales[name] = max(usual, *(each.high or each.mean for each in found)) or 1
        return scales

    def _leaderboard(self, groups: Mapping[str, str]) -> Leaderboard:
        game = self.study.game
        return wbench.leaderboard(
            game, list(self.study.runs.values()), groups=groups, pool=bool(self.study.reference_sources)
        )

    def _slice(self, group: str, value: str, board: Leaderboard) -> Slice:
        has_several_ranked = sum(entry.rank is not None for entry in board.entries) > 1
        rows = {
            self._names.get(entry.run, entry.agent): entry
            for entry in board.entries
            if entry.estimates and (has_several_ranked or entry.source != "pooled")
        }
        return Slice(group, value, len(board.puzzles), rows)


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
