"""Ranking runs beside published results, all against one reference."""

from collections.abc import Container, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import attrs

from wbench._contract.errors import UsageError, unknown
from wbench._contract.game import Game, load_suite
from wbench._contract.options import reference_paths, without_folders
from wbench._contract.records import Published, Puzzle, Reference, Verdict
from wbench._contract.results import Result, Submission, Usage
from wbench._contract.scorer import Metric
from wbench._episode.spec import Limits
from wbench._ranking.confirming import confirmed_results
from wbench._ranking.eligibility import (
    Standard,
    Task,
    choose_standard,
    finishing_command,
    share_of_suite,
    task_of,
    why_unranked,
)
from wbench._ranking.points import Points, read_points, reference_of
from wbench._registry import configured_game
from wbench._scoring.intervals import Estimate
from wbench._scoring.pareto import are_costs, reference_sources
from wbench._scoring.table import ScoreTable
from wbench._store.recorded import with_reference
from wbench._store.run import Run, score_table

_OTHER_HARNESS = "another harness"
_Source = Literal["run", "published", "points", "pooled"]


@attrs.frozen(kw_only=True)
class Entry:
    """One agent's row.

    Attributes:
        rank: None for a row that is not comparable with the ranked ones; `marks` says why.
        episode_cost_usd: The mean cost of the episodes that were begun, or the published one. None if no
            model was asked or nothing is known. With `is_cost_partial`, it is a lower bound.
        pass_at: pass@k by k, for each of the leaderboard's `repeats` that the row reaches.
        finish_with: The command that an unranked run needs first. It holds a local path.
        table: None, with no `results`, for a published row that has no points behind it.
    """

    agent: str
    source: _Source
    rank: int | None = None
    marks: tuple[str, ...] = ()
    estimates: Mapping[str, Estimate]
    puzzles_solved: float | None = None
    usage: Usage | None = None
    episode_cost_usd: float | None = None
    is_cost_partial: bool = False
    pass_at: Mapping[int, Estimate] = attrs.field(factory=dict)
    finish_with: str | None = None
    run: Run | None = attrs.field(default=None, repr=False)
    results: Sequence[Result] = attrs.field(default=(), repr=False)
    table: ScoreTable | None = attrs.field(default=None, repr=False)


@attrs.frozen(kw_only=True)
class Leaderboard:
    """One game's rows, the ranked ones first.

    Attributes:
        puzzles: All that any row was scored on. `game.reference_for` gives what each was scored against.
        reference: The source of those references, if there are any.
        repeats: The runs' numbers of repeats above 1, in rising order.
        subset: How many puzzles the ranked runs played, if they are ranked only among themselves.
    """

    game: Game
    suite: str
    metrics: Mapping[str, Metric]
    puzzles: Sequence[Puzzle] = attrs.field(repr=False)
    entries: Sequence[Entry]
    reference: str | None = None
    repeats: tuple[int, ...] = ()
    subset: int | None = None


def leaderboard(
    game: str | Game,
    runs: Sequence[Run] = (),
    *,
    points: str | Path | None = None,
    reference: str | Path | None = None,
    rank_by: str | None = None,
    groups: Mapping[str, str] | None = None,
    pool: bool = False,
    game_options: Mapping[str, Any] | None = None,
) -> Leaderboard:
    """Rank those of `runs` that are of this game, as `wbench leaderboard` does.

    Args:
        points: A CSV file whose points take the place of the published ones.
        reference: A CSV file of points, or `pooled` for those of all ranked rows. Their frontiers take the
            place of the game's reference.
        groups: Only puzzles with these labels, such as `{"difficulty": "hard"}`.
        pool: Add a row of every ranked agent's points together.
    """
    runs = [run for run in runs if run.manifest.game == (game if isinstance(game, str) else game.name)]
    game, kept = _scoring_game(game, game_options or {}, runs)
    published = game.published()
    usual = _usual_standard(game)
    standard = choose_standard(runs, usual, is_fixed=bool(points or (published and published.points)))
    outside, usual_puzzles = _outside_points(game, usual.suite, points)
    source: _Source = "points" if points else "published"
    rows = [_run_row(run, game, standard, kept) for run in runs]
    outside_rows = [_points_row(agent, source, usual_puzzles, found) for agent, found in outside.items()]
    rows += _beside_subset(outside_rows, usual, standard) if standard.subset else outside_rows
    if pool:
        rows.append(_pooled_row(rows))
    chosen = _chosen_reference(game, reference, rows) if reference else None
    puzzles = _filtered(list({p.id: p for row in rows for p in row.puzzles}.values()), groups or {})
    puzzles = _referenced(puzzles, kept, chosen)
    ids = {puzzle.id for puzzle in puzzles}
    repeats = tuple(sorted({run.manifest.repeats for run in runs} - {1}))
    entries = [_scored(game, row, _referenced(row.puzzles, kept, chosen), ids, repeats) for row in rows]
    if published and not (points or groups):
        entries += _table_entries(published, usual, standard)
    if published:
        entries = [_with_published_facts(entry, published, len(usual_puzzles)) for entry in entries]
    metrics = score_table(game, puzzles, ()).metrics
    if rank_by is not None and rank_by not in metrics:
        raise UsageError(unknown("metric", rank_by, metrics))
    has_references = any(puzzle.reference for puzzle in puzzles)
    names = (rank_by or "", *game.ranking, "record_proximity" if has_references else "")
    return Leaderboard(
        game=game,
        suite=standard.suite,
        metrics=metrics,
        puzzles=puzzles,
        entries=_ranked(entries, [metrics[name] for name in names if name in metrics]),
        reference=reference_sources(game, puzzles),
        repeats=repeats,
        subset=len(standard.subset) if standard.subset else None,
    )


@attrs.frozen
class _Row:
    """An entry before it is scored. Until the entries are sorted, a rank of 0 marks those that get one."""

    entry: Entry
    puzzles: Sequence[Puzzle]


def _scoring_game(
    game: str | Game, options: Mapping[str, Any], runs: Sequence[Run]
) -> tuple[Game, Reference | None]:
    """The game whose reference scores every row, and a run's copy of that reference if it has gone.

    Runs that agree on an archive are scored against it, unless the caller chooses another.
    """
    if isinstance(game, Game) or options:
        game = configured_game(game, options)
        return game, next((run.kept_reference for run in runs if task_of(run) and run.game is game), None)
    if len({run.manifest.reference for run in runs}) != 1 or not task_of(runs[0]):
        return configured_game(game), None
    first = runs[0]
    return configured_game(
        game, reference_paths(type(first.game), first.game.options())
    ), first.kept_reference


def _usual_standard(game: Game) -> Standard:
    published = game.published()
    if published is None:
        return Standard(Task(), next(iter(game.suites)))
    return Standard(Task.of(game.configure(published.options)), published.suite)


def _outside_points(game: Game, suite: str, file: str | Path | None) -> tuple[Points, Sequence[Puzzle]]:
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


def _chosen_reference(game: Game, choice: str | Path, rows: Sequence[_Row]) -> Reference:
    if not are_costs(game.objectives):
        raise UsageError(
            f"A reference needs objectives that are all costs, and those of {game.name} are not."
        )
    if choice == "pooled":
        pooled = (
            (row.entry.agent, result.puzzle, verdict)
            for row in rows
            if row.entry.rank is not None
            for result in row.entry.results
            for verdict in result.verdicts
        )
        return reference_of("the pooled points of the ranked rows", game, pooled)
    points = read_points(Path(choice), game, (puzzle.id for row in rows for puzzle in row.puzzles))
    listed = (
        (agent, puzzle_id, verdict)
        for agent, found in points.items()
        for puzzle_id, verdicts in found.items()
        for verdict in verdicts
    )
    return reference_of(f"the points of {Path(choice).name}", game, listed)


def _referenced(puzzles: Sequence[Puzzle], kept: Reference | None, chosen: Reference | None) -> list[Puzzle]:
    """A chosen reference goes before a puzzle's own, and a kept one after it."""
    puzzles = with_reference(puzzles, kept)
    if chosen is None:
        return puzzles
    return [attrs.evolve(p, reference=chosen.of(p.id) or p.reference) for p in puzzles]


def _filtered(puzzles: list[Puzzle], groups: Mapping[str, str]) -> list[Puzzle]:
    for group, value in groups.items():
        if group not in (known := sorted({name for puzzle in puzzles for name in puzzle.groups})):
            raise UsageError(unknown("group", group, known))
        if value not in (known := sorted({p.groups[group] for p in puzzles if group in p.groups})):
            raise UsageError(unknown(group, value, known))
        puzzles = [puzzle for puzzle in puzzles if puzzle.groups.get(group) == value]
    return puzzles


def _run_row(run: Run, game: Game, standard: Standard, kept: Reference | None) -> _Row:
    manifest, task, reasons = run.manifest, task_of(run), why_unranked(run, game, standard)
    marks = [*manifest.marks, task.label if task else "", *reasons]
    if not reasons and not run.covers_suite:
        marks.append(f"subset: {share_of_suite(run)}")
    if manifest.limits != Limits():
        marks.append("own limits")
    counts = {
        "errors": run.errors - run.faults,
        "rejected": sum(result.ending == "rejected" for result in run.results),
        "truncated replies": run.truncated_replies,
    }
    marks += [f"{name}: {count}" for name, count in counts.items() if count > 0]
    entry = Entry(
        agent=without_folders(manifest.label),
        source="run",
        rank=None if reasons else 0,
        marks=tuple(filter(None, dict.fromkeys(marks))),
        estimates={},
        finish_with=finishing_command(run, game),
        run=run,
        results=confirmed_results(run, game, with_reference(run.stored_puzzles, kept))
        if task
        else run.results,
    )
    return _Row(entry, run.stored_puzzles)


def _points_row(
    agent: str, source: _Source, puzzles: Sequence[Puzzle], points: Mapping[str, Sequence[Verdict]]
) -> _Row:
    results = [
        Result(episode=p.id, puzzle=p.id, submissions=tuple(map(Submission, points.get(p.id, ()))))
        for p in puzzles
    ]
    marks = {"published": (_OTHER_HARNESS,), "pooled": ("pooled",)}.get(source, ())
    rank = None if source == "pooled" else 0
    return _Row(
        Entry(agent=agent, source=source, rank=rank, marks=marks, estimates={}, results=results), puzzles
    )


def _beside_subset(rows: Sequence[_Row], usual: Standard, standard: Standard) -> list[_Row]:
    """Outside points get no rank there. They are scored on the runs' puzzles, if they cover them all."""
    subset, listed = (standard.subset or {}).items(), []
    for row in rows:
        puzzles = [puzzle for puzzle in row.puzzles if (puzzle.id, puzzle.digest()) in subset]
        if len(puzzles) == len(subset) and standard.task == usual.task:
            results = [result for result in row.entry.results if result.puzzle in dict(subset)]
            marks = (*row.entry.marks, "on the same puzzles")
            listed.append(_Row(attrs.evolve(row.entry, rank=None, marks=marks, results=results), puzzles))
        elif row.entry.source == "points":
            listed.append(_Row(attrs.evolve(row.entry, rank=None, marks=("other puzzles",)), row.puzzles))
    return listed


def _pooled_row(rows: Sequence[_Row]) -> _Row:
    ranked = [row for row in rows if row.entry.rank is not None]
    points: dict[str, list[Verdict]] = {}
    for result in (result for row in ranked for result in row.entry.results):
        points.setdefault(result.puzzle, []).extend(result.verdicts)
    puzzles = {puzzle.id: puzzle for row in ranked for puzzle in row.puzzles}
    return _points_row("All ranked agents", "pooled", list(puzzles.values()), points)


def _scored(
    game: Game, row: _Row, puzzles: Sequence[Puzzle], ids: Container[str], repeats: Sequence[int]
) -> Entry:
    results = [result for result in row.entry.results if result.puzzle in ids]
    table = score_table(game, puzzles, results)
    solved = round(sum(table.by_puzzle("solved").values()) / 100, 6)
    usage = sum((result.usage for result in results), Usage())
    has_cost = usage.cost_at_least_usd > 0 or (usage.tokens > 0 and usage.cost_usd is not None)
    begun = sum(result.has_begun for result in results)
    return attrs.evolve(
        row.entry,
        estimates=table.estimates(),
        puzzles_solved=int(solved) if solved.is_integer() else solved,
        usage=usage if row.entry.run else None,
        episode_cost_usd=usage.cost_at_least_usd / begun if has_cost and begun else None,
        is_cost_partial=usage.cost_usd is None,
        pass_at={k: chance for k in repeats if (chance := table.pass_at(k))},
        results=results,
        table=table,
    )


def _table_entries(published: Published, usual: Standard, standard: Standard) -> list[Entry]:
    """Rows with no points behind them. Beside runs of the default task, those of another are only listed."""
    is_same_task = standard.task == usual.task
    if standard.suite != usual.suite or (standard.task.label and not is_same_task):
        return []
    whole = "whole suite" if standard.subset else ""
    return [
        Entry(
            agent=agent,
            source="published",
            rank=0 if is_same_task and not standard.subset else None,
            marks=tuple(filter(None, (_OTHER_HARNESS, usual.task.label, whole))),
            estimates={name: Estimate(value) for name, value in values.items()},
        )
        for agent, values in published.rows.items()
    ]


def _with_published_facts(entry: Entry, published: Published, suite_size: int) -> Entry:
    """A published cost is a mean over the whole suite, so a row that is scored on a part has none."""
    if entry.source != "published":
        return entry
    is_whole = entry.table is None or len(entry.results) == suite_size
    note = published.notes.get(entry.agent, "")
    return attrs.evolve(
        entry,
        rank=None if published.why_unranked else entry.rank,
        marks=tuple(filter(None, (*entry.marks, *published.why_unranked, note))),
        episode_cost_usd=published.costs.get(entry.agent) if is_whole else None,
    )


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
