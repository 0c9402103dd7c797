"""Leaderboards: a table for each task, whose rows are scored on the same puzzles against one reference."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from wbench._contract.errors import UsageError, unknown
from wbench._contract.game import Game
from wbench._contract.options import without_folders
from wbench._contract.records import Puzzle, Verdict
from wbench._contract.results import Usage
from wbench._contract.scorer import Metric
from wbench._ranking.fields import Entry, Field, fields_of, ranked_points
from wbench._ranking.points import (
    file_reference,
)
from wbench._ranking.terms import game_of
from wbench._registry import configured_game
from wbench._scoring.pareto import are_costs, reference_sources
from wbench._scoring.table import main_metric, ranking_metrics, results_of
from wbench._store.run import Run, score_table
from wbench.kit import plural


@attrs.frozen(kw_only=True)
class Table:
    """Rows with one version of the game, one task and the same puzzles and minutes. The ranked come first.

    Attributes:
        id: It depends on those alone, so it is the same beside any other runs.
        title: Those in words.
        puzzles: `game.reference_for` gives what each was scored against.
        reference: The source of those references, if there are any.
        ranking: The metrics that order the rows, the weightiest first.
        main: The game's weightiest metric that is an average.
        repeats: The runs' numbers of repeats above 1, in rising order.
        subset: How many puzzles the runs played, if that is not their whole suite.
    """

    id: str
    title: str
    game: Game
    suite: str
    puzzles: Sequence[Puzzle] = attrs.field(repr=False)
    reference: str | None
    metrics: Mapping[str, Metric]
    ranking: Sequence[Metric]
    main: Metric
    entries: Sequence[Entry]
    repeats: tuple[int, ...]
    subset: int | None


@attrs.frozen(kw_only=True)
class Leaderboard:
    """One game's tables. Those of the default task and suite come first, and then those with more puzzles.

    Attributes:
        entries: The rows of one table after another. `metrics`, `puzzles` and `repeats` span them too.
        suite: That of the first table, as are `reference` and `subset`.
    """

    game: Game
    suite: str
    metrics: Mapping[str, Metric]
    puzzles: Sequence[Puzzle] = attrs.field(repr=False)
    entries: Sequence[Entry]
    reference: str | None = None
    repeats: tuple[int, ...] = ()
    subset: int | None = None
    tables: Sequence[Table] = attrs.field(default=(), repr=False)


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
    suite: str | Path | None = None,
) -> Leaderboard:
    """Rank those of `runs` that are of this game, as `wbench leaderboard` does.

    Args:
        game: With its name and no `game_options`, runs are scored against their own references.
        points: A CSV file whose points take the place of the published ones.
        reference: A CSV file of points, or `pooled` for those of a table's ranked rows. Their frontiers take
            the place of the game's reference.
        groups: Only puzzles with these labels, such as `{"difficulty": "hard"}`.
        pool: Add a row of every ranked agent's points together.
        suite: The suite of `points`, if neither the game nor a run has their puzzles.
    """
    overrules = isinstance(game, Game) or bool(game_options)
    name = game if isinstance(game, str) else game.name
    runs = [run for run in runs if run.manifest.game == name]
    played = None if overrules else next(filter(None, map(game_of, runs)), None)
    game = (
        played.configure({}) if played else configured_game(game, game_options)
    )  # It need not be installed.
    if reference and not are_costs(game.objectives):
        raise UsageError(
            f"A reference needs objectives that are all costs, and those of {game.name} are not."
        )
    if suite and not points:
        raise UsageError("--suite names the puzzles of --points. A run brings its own.")
    fields = list(fields_of(game, overrules, runs, points, suite))
    if reference and reference != "pooled":
        chosen = file_reference(Path(reference), game, (p.id for each in fields for p in each.puzzles))
        fields = [each.against(chosen) for each in fields]
    elif reference:
        fields = [each.against_pooled() for each in fields]
    if groups:
        _require_labels(groups, [puzzle for each in fields for puzzle in each.puzzles])
        fields = [part for each in fields if (part := each.only(groups)).puzzles]
    tables = [_table(each, rank_by, pool) for each in fields]
    metrics = {name: metric for table in tables for name, metric in table.metrics.items()}
    if rank_by is not None and tables and rank_by not in metrics:
        raise UsageError(unknown("metric", rank_by, metrics))
    if not tables:
        return Leaderboard(game=game, suite=next(iter(game.suites), ""), metrics={}, puzzles=(), entries=())
    return Leaderboard(
        game=tables[0].game,
        suite=tables[0].suite,
        metrics=metrics,
        puzzles=list({puzzle.id: puzzle for table in reversed(tables) for puzzle in table.puzzles}.values()),
        entries=[entry for table in tables for entry in table.entries],
        reference=tables[0].reference,
        repeats=tuple(sorted({repeats for table in tables for repeats in table.repeats})),
        subset=tables[0].subset,
        tables=tables,
    )


def _require_labels(labels: Mapping[str, str], puzzles: Sequence[Puzzle]) -> None:
    for group, value in labels.items():
        if group not in (known := sorted({name for puzzle in puzzles for name in puzzle.groups})):
            raise UsageError(unknown("group", group, known))
        if value not in (known := sorted({p.groups[group] for p in puzzles if group in p.groups})):
            raise UsageError(unknown(group, value, known))
        puzzles = [puzzle for puzzle in puzzles if puzzle.groups.get(group) == value]


def _table(field: Field, rank_by: str | None, pool: bool) -> Table:
    game, rows = field.game, list(field.rows)
    if pool and (pooled := _pooled_row(field)):
        rows.append(pooled)
    repeats = tuple(sorted({row.run.manifest.repeats for row in rows if row.run} - {1}))
    rows = [_scored(field, row, repeats) if row.results else row for row in rows]
    metrics = score_table(game, field.puzzles, ()).metrics
    scored = {name for row in rows for name in row.estimates}
    ranking = ranking_metrics(game, metrics, scored)
    names = [rank_by, *(metric.name for metric in ranking), "record_proximity" if field.carrying else None]
    ranking = [
        metrics[name] for name in dict.fromkeys(names) if name in scored and name in metrics
    ] or ranking
    played = len(field.terms.puzzles)
    return Table(
        id=f"{game.name}-{field.terms.id}",
        title=_title(field),
        game=game,
        suite=field.suite,
        puzzles=field.puzzles,
        reference=reference_sources(game, field.puzzles),
        metrics=metrics,
        ranking=ranking,
        main=main_metric(game, metrics, scored),
        entries=_ranked(rows, ranking),
        repeats=repeats,
        subset=played if played != field.suite_size else None,
    )


def _title(field: Field) -> str:
    terms, game = field.terms, field.game
    parts = [f"{game.name} ({terms.variant})" if terms.variant else game.name]
    parts.append(f"suite {without_folders(field.suite)}")
    parts += [f"{group} {value}" for group, value in field.labels.items()]
    if (count := len(field.puzzles)) < field.suite_size:
        parts.append(f"{count:,} of {field.suite_size:,} puzzles")
    elif count:
        parts.append(plural(count, "puzzle"))
    if not field.labels and (minutes := sorted({minutes for _, minutes in terms.puzzles if minutes})):
        ends = " to ".join(dict.fromkeys(f"{end:,g}" for end in (minutes[0], minutes[-1])))
        parts.append(f"{ends} min each")
    if terms.version != game.version:
        parts.append(f"game version {terms.version}")
    return ", ".join(parts)


def _pooled_row(field: Field) -> Entry | None:
    points: dict[str, list[Verdict]] = {}
    for _, puzzle_id, verdict in ranked_points(field.rows):
        points.setdefault(puzzle_id, []).append(verdict)
    if not points:
        return None
    results = results_of(points, field.puzzles)
    return Entry(agent="All ranked agents", source="pooled", marks=("pooled",), estimates={}, results=results)


def _scored(field: Field, row: Entry, repeats: Sequence[int]) -> Entry:
    ids = {puzzle.id for puzzle in field.puzzles}
    results = [result for result in row.results if result.puzzle in ids]
    table = score_table(field.game, field.puzzles, (result for result in results if result.is_finished))
    solved = round(sum(table.by_puzzle("solved").values()) / 100, 6)
    row = attrs.evolve(
        row,
        estimates=table.estimates(),
        puzzles_solved=int(solved) if solved.is_integer() else solved,
        pass_at={k: chance for k in repeats if (chance := table.pass_at(k))},
        results=results,
        table=table,
    )
    if not row.run:
        return attrs.evolve(row, episode_cost_usd=None) if field.labels else row
    usage = sum((result.usage for result in results), Usage())
    has_cost = usage.cost_at_least_usd > 0 or (usage.tokens > 0 and usage.cost_usd is not None)
    begun = sum(result.has_begun for result in results)
    return attrs.evolve(
        row,
        usage=usage,
        episode_cost_usd=usage.cost_at_least_usd / begun if has_cost and begun else None,
        is_cost_partial=usage.cost_usd is None,
    )


def _ranked(entries: Sequence[Entry], order: Sequence[Metric]) -> list[Entry]:
    """Equal rows share a rank."""

    def shortfall(entry: Entry, metric: Metric) -> float:
        if (found := entry.estimates.get(metric.name)) is None:
            return math.inf
        return round(-found.mean if metric.higher_is_better else found.mean, 9)

    def key(entry: Entry) -> list[float]:
        return [shortfall(entry, metric) for metric in order]

    keys = sorted(key(entry) for entry in entries if entry.rank is not None)
    return [
        entry if entry.rank is None else attrs.evolve(entry, rank=keys.index(key(entry)) + 1)
        for entry in sorted(
            entries, key=lambda entry: (entry.rank is None, entry.source == "pooled", key(entry))
        )
    ]
