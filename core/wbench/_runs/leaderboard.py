"""Ranking runs beside published results, all against one reference."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import attrs

from wbench._contract.errors import UsageError, unknown
from wbench._contract.game import Game, load_suite
from wbench._contract.records import Puzzle, Verdict
from wbench._contract.results import Result, Submission, Usage
from wbench._contract.scorer import Metric
from wbench._episode.spec import Limits
from wbench._runs.plan import configured_game
from wbench._runs.points import read_points
from wbench._runs.run import Run, score_table
from wbench._scoring.intervals import Estimate
from wbench._scoring.table import ScoreTable

_OTHER_HARNESS = "another harness"


@attrs.frozen(kw_only=True)
class Entry:
    """One agent's row.

    Attributes:
        rank: None for a row that is not comparable with the ranked ones; `marks` says why.
        table: None, with no `results`, for a published row that has no points behind it.
    """

    agent: str
    source: Literal["run", "published", "points", "pooled"]
    rank: int | None = None
    marks: tuple[str, ...] = ()
    estimates: Mapping[str, Estimate]
    puzzles_solved: float | None = None
    usage: Usage | None = None
    run: Run | None = attrs.field(default=None, repr=False)
    results: Sequence[Result] = attrs.field(default=(), repr=False)
    table: ScoreTable | None = attrs.field(default=None, repr=False)


@attrs.frozen(kw_only=True)
class Leaderboard:
    """One game's rows, the ranked ones first. `puzzles` are all that any row was scored on."""

    game: Game
    suite: str
    metrics: Mapping[str, Metric]
    puzzles: Sequence[Puzzle] = attrs.field(repr=False)
    entries: Sequence[Entry]


def leaderboard(
    game: str | Game,
    runs: Sequence[Run] = (),
    *,
    points: str | Path | None = None,
    rank_by: str | None = None,
    groups: Mapping[str, str] | None = None,
    pool: bool = False,
    game_options: Mapping[str, Any] | None = None,
) -> Leaderboard:
    """Rank those of `runs` that are of this game, as `wbench leaderboard` does.

    Args:
        points: A CSV file whose points take the place of the published ones.
        groups: Only puzzles with these labels, such as `{"difficulty": "hard"}`.
        pool: Add a row of every ranked agent's points together.
    """
    game = configured_game(game, game_options)
    runs = [run for run in runs if run.manifest.game == game.name]
    published = game.published()
    usual_suite = published.suite if published else next(iter(game.suites))
    standard = _standard_run(runs, usual_suite, has_points=bool(points or (published and published.points)))
    suite = standard.manifest.suite if standard else usual_suite
    outside, usual_puzzles = _outside_points(game, usual_suite, points)
    puzzles = {p.id: p for p in [*(p for run in runs for p in run.puzzles), *usual_puzzles]}
    board = _Board(game, _filtered(list(puzzles.values()), groups or {}))
    entries = [board.run_entry(run, _why_unranked(run, game, suite, standard)) for run in runs]
    source: Literal["points", "published"] = "points" if points else "published"
    entries += [board.points_entry(agent, source, usual_puzzles, found) for agent, found in outside.items()]
    variant = standard.manifest.variant if standard else ""
    if published and suite == published.suite and not (points or groups or variant):
        entries += [_table_entry(agent, values) for agent, values in published.rows.items()]
    if pool:
        entries.append(board.pooled_entry([entry for entry in entries if entry.rank is not None]))
    metrics = score_table(game, (), ()).metrics
    if rank_by is not None and rank_by not in metrics:
        raise UsageError(unknown("metric", rank_by, metrics))
    order = [metrics[name] for name in (rank_by or "", *game.ranking) if name in metrics]
    ranked = _ranked(entries, order)
    return Leaderboard(game=game, suite=suite, metrics=metrics, puzzles=board.puzzles, entries=ranked)


def _standard_run(runs: Sequence[Run], usual_suite: str, has_points: bool) -> Run | None:
    """The run that others must match to be ranked. Published points fix the suite and the variant.

    Among rivals, it is the one that lets the most runs be ranked, and then the one with the most puzzles.
    """
    plain = [run for run in runs if not run.manifest.variant]
    usual = [run for run in plain if run.manifest.suite == usual_suite]
    unassisted = [run for run in runs if "assisted" not in run.manifest.variant]
    rivals = usual if has_points else usual or plain or unassisted

    def task(run: Run) -> tuple[int, str, str]:
        return run.manifest.suite_size, run.manifest.suite_digest, run.manifest.variant

    whole = Counter(task(run) for run in rivals if run.covers_suite and not run.unfinished)
    return max(rivals, key=lambda run: (whole[task(run)], task(run)), default=None)


def _why_unranked(run: Run, game: Game, suite: str, standard: Run | None) -> list[str]:
    manifest, reasons = run.manifest, []
    if manifest.variant != (standard.manifest.variant if standard else ""):
        reasons.append(manifest.variant)
    if manifest.suite_digest != (standard.manifest.suite_digest if standard else manifest.suite_digest):
        reasons.append(f"suite {Path(manifest.suite).name}" if manifest.suite != suite else "other puzzles")
    elif not standard and manifest.suite != suite:
        reasons.append(f"suite {Path(manifest.suite).name}")
    if not run.covers_suite:
        reasons.append(f"partial: {len(run.puzzles)} of {manifest.suite_size} puzzles")
    if run.unfinished:
        reasons.append(f"partial: {run.unfinished} unfinished")
    if manifest.scored_version != game.version:
        reasons.append(f"game version {manifest.scored_version}")
    return reasons


def _outside_points(
    game: Game, suite: str, file: str | Path | None
) -> tuple[Mapping[str, Mapping[str, Sequence[Verdict]]], Sequence[Puzzle]]:
    """The points of the file or else the published ones, with the puzzles that they are averaged over."""
    published = game.published()
    if file:
        puzzles = load_suite(game, suite)
        return read_points(Path(file), game, (puzzle.id for puzzle in puzzles)), puzzles
    if not published or not published.points:
        return {}, ()
    points = {
        agent: {puzzle: [Verdict("passed", score) for score in scores] for puzzle, scores in found.items()}
        for agent, found in published.points.items()
    }
    return points, load_suite(game, suite)


def _filtered(puzzles: list[Puzzle], groups: Mapping[str, str]) -> list[Puzzle]:
    for group, value in groups.items():
        if group not in (known := sorted({name for puzzle in puzzles for name in puzzle.groups})):
            raise UsageError(unknown("group", group, known))
        if value not in (known := sorted({p.groups[group] for p in puzzles if group in p.groups})):
            raise UsageError(unknown(group, value, known))
        puzzles = [puzzle for puzzle in puzzles if puzzle.groups.get(group) == value]
    return puzzles


class _Board:
    """Scores rows on some puzzles. Until they are sorted, a rank of 0 marks the rows that will get one."""

    def __init__(self, game: Game, puzzles: list[Puzzle]) -> None:
        self.puzzles = puzzles
        self._game = game
        self._ids = {puzzle.id for puzzle in puzzles}

    def run_entry(self, run: Run, reasons: list[str]) -> Entry:
        manifest = run.manifest
        results = [result for result in run.results if result.puzzle in self._ids]
        notes = [manifest.variant, *reasons, "own limits" * (manifest.limits != Limits())]
        entry = self._entry(manifest.label, "run", run.puzzles, results)
        return attrs.evolve(
            entry,
            rank=None if reasons else 0,
            marks=tuple(filter(None, dict.fromkeys([*manifest.marks, *notes, _errors(results)]))),
            usage=sum((result.usage for result in results), Usage()),
            run=run,
        )

    def points_entry(
        self,
        agent: str,
        source: Literal["published", "points", "pooled"],
        puzzles: Sequence[Puzzle],
        points: Mapping[str, Sequence[Verdict]],
    ) -> Entry:
        results = [
            Result(episode=p.id, puzzle=p.id, submissions=tuple(map(Submission, points.get(p.id, ()))))
            for p in puzzles
            if p.id in self._ids
        ]
        entry = self._entry(agent, source, puzzles, results)
        return attrs.evolve(entry, rank=0, marks=(_OTHER_HARNESS,) if source == "published" else ())

    def pooled_entry(self, entries: Sequence[Entry]) -> Entry:
        points: dict[str, list[Verdict]] = {}
        for result in (result for entry in entries for result in entry.results):
            points.setdefault(result.puzzle, []).extend(result.verdicts)
        puzzles = [puzzle for puzzle in self.puzzles if puzzle.id in points]
        entry = self.points_entry("All ranked agents", "pooled", puzzles, points)
        return attrs.evolve(entry, rank=None, marks=("pooled",))

    def _entry(self, agent: str, source: Any, puzzles: Sequence[Puzzle], results: Sequence[Result]) -> Entry:
        table = score_table(self._game, puzzles, results)
        solved = round(sum(table.by_puzzle("solved").values()) / 100, 6)
        return Entry(
            agent=agent,
            source=source,
            estimates=table.estimates(),
            puzzles_solved=int(solved) if solved.is_integer() else solved,
            results=results,
            table=table,
        )


def _errors(results: Sequence[Result]) -> str:
    errors = sum(result.error is not None for result in results)
    return f"errors: {errors}" if errors else ""


def _table_entry(agent: str, values: Mapping[str, float]) -> Entry:
    estimates = {name: Estimate(value) for name, value in values.items()}
    return Entry(agent=agent, source="published", rank=0, marks=(_OTHER_HARNESS,), estimates=estimates)


def _ranked(entries: Sequence[Entry], order: Sequence[Metric]) -> list[Entry]:
    """Equal rows share a rank."""

    def key(entry: Entry) -> list[float]:
        values = [(entry.estimates.get(metric.name), metric.higher_is_better) for metric in order]
        return [round(-e.mean if higher else e.mean, 9) if e else float("inf") for e, higher in values]

    keys = sorted(key(entry) for entry in entries if entry.rank is not None)
    return [
        entry if entry.rank is None else attrs.evolve(entry, rank=keys.index(key(entry)) + 1)
        for entry in sorted(
            entries, key=lambda entry: (entry.rank is None, entry.source == "pooled", key(entry))
        )
    ]
