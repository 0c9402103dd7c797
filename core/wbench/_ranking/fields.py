"""Which rows share a table, and what they are scored against."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

import attrs

from wbench._contract.game import Game, load_suite
from wbench._contract.options import without_folders
from wbench._contract.records import Published, Puzzle, Reference, Verdict
from wbench._contract.results import Result, Usage
from wbench._episode.spec import Limits
from wbench._ranking.points import SuitePoints, file_points, published_points
from wbench._ranking.references import best_of, confirmed_results, copy_of, reference_of, with_best_references
from wbench._ranking.terms import Terms, finishing_command, game_of, suite_name, terms_of, why_unranked
from wbench._scoring.intervals import Estimate
from wbench._scoring.table import ScoreTable, results_of
from wbench._store.run import Run
from wbench.kit import plural

_OTHER_HARNESS = "another harness"
_Source = Literal["run", "published", "points", "pooled"]


@attrs.frozen(kw_only=True)
class Entry:
    """One agent's row.

    Attributes:
        rank: Within its table. None for a row that cannot be ranked; `marks` says why.
        estimates: Over the episodes that finished.
        episode_cost_usd: The mean cost of the episodes that were begun, or the published one. None if no
            model was asked or nothing is known. With `is_cost_partial`, it is a lower bound.
        pass_at: pass@k by k, for each of its table's `repeats` that the row reaches.
        finish_with: The command that a run needs to be ranked with today's runs. It holds a local path.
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
class Field:
    """A table before it is scored. Until its rows are sorted, a rank of 0 marks those that get one.

    Attributes:
        carrying: The ids of the puzzles whose reference is their own or the user's, and not the game's.
    """

    terms: Terms
    game: Game
    suite: str
    suite_size: int
    puzzles: Sequence[Puzzle]
    rows: Sequence[Entry]
    carrying: frozenset[str] = frozenset()
    labels: Mapping[str, str] = attrs.field(factory=dict)

    def against(self, reference: Reference) -> "Field":
        puzzles = [attrs.evolve(p, reference=reference.of(p.id) or p.reference) for p in self.puzzles]
        return attrs.evolve(self, puzzles=puzzles, carrying=self.carrying.union(reference.frontiers))

    def against_pooled(self) -> "Field":
        """A reference that a puzzle carries is pooled with the rows' points."""
        pooled = reference_of("the pooled points of the ranked rows", self.game, ranked_points(self.rows))
        field = self.against(pooled)
        puzzles = [
            attrs.evolve(new, reference=best_of(self.game, [new.reference, old.reference]))
            if old.id in self.carrying
            else new
            for old, new in zip(self.puzzles, field.puzzles, strict=True)
        ]
        return attrs.evolve(field, puzzles=puzzles)

    def only(self, labels: Mapping[str, str]) -> "Field":
        puzzles = [puzzle for puzzle in self.puzzles if labels.items() <= puzzle.groups.items()]
        rows = [row for row in self.rows if row.results]
        return attrs.evolve(self, puzzles=puzzles, rows=rows, labels=labels)


def fields_of(
    game: Game, overrules: bool, runs: Sequence[Run], points: str | Path | None, suite: str | Path | None
) -> Iterator[Field]:
    """The runs' tables, and then those of the outside rows that are asked for and fit none of them."""
    by_terms: dict[Terms, list[Run]] = {}
    for run in runs:
        by_terms.setdefault(terms_of(run), []).append(run)
    fields = [_field_of_runs(terms, each, game, overrules) for terms, each in by_terms.items()]
    fields.sort(key=_prominence)
    published = None if points else game.published()
    outside: list[SuitePoints] = []
    if points:
        suites = [(str(suite), load_suite(game, suite))] if suite else []
        outside = file_points(Path(points), game, suites + [(each.suite, each.puzzles) for each in fields])
    elif published and published.points:
        outside = [published_points(game, published)]
    placed: set[str] = set()
    for field in fields:
        if not (published and published.why_unranked):
            fitting = [each for each in outside if each.terms.covers(field.terms)]
            placed.update(agent for each in fitting for agent in each.points)
            field = _with_points(field, fitting, published)
            if published and _is_their_table(field, published):
                field = attrs.evolve(field, rows=[*field.rows, *_published_rows(published)])
        yield field
    for each in outside if points or not runs else ():
        if unplaced := {agent: found for agent, found in each.points.items() if agent not in placed}:
            placed.update(unplaced)
            alone = _empty_field(each.game, game, each.suite, each.puzzles)
            yield _with_points(alone, [attrs.evolve(each, points=unplaced)], published)
    if published and published.rows and not runs:
        alone = _empty_field(game.configure(published.options), game, published.suite, ())
        yield attrs.evolve(alone, rows=_published_rows(published))


def _prominence(field: Field) -> tuple[bool, bool, bool, int, str]:
    terms, game = field.terms, field.game
    is_other_suite = field.suite != next(iter(game.suites), None)
    return terms.version != game.version, bool(terms.variant), is_other_suite, -len(terms.puzzles), terms.id


def _with_task(game: Game, task: Game) -> Game:
    """The game with the task of another, and with its own other options, such as an archive."""
    fields = task.option_fields()
    options = {
        k: value for k, value in task.options().items() if fields[k].metadata.get("changes_task", True)
    }
    return game if options.items() <= game.options().items() else game.with_options(options)


def _carrying(puzzles: Sequence[Puzzle]) -> frozenset[str]:
    return frozenset(puzzle.id for puzzle in puzzles if puzzle.reference)


def _empty_field(task: Game, game: Game, suite: str, puzzles: Sequence[Puzzle]) -> Field:
    return Field(
        terms=Terms.of(task, puzzles),
        game=_with_task(game, task),
        suite=suite,
        suite_size=len(puzzles),
        puzzles=puzzles,
        rows=(),
        carrying=_carrying(puzzles),
    )


def _field_of_runs(terms: Terms, runs: Sequence[Run], game: Game, overrules: bool) -> Field:
    first = min(runs, key=lambda run: (not run.covers_suite, run.manifest.suite))
    if own := game_of(first):
        game = _with_task(game, own) if overrules else own
    copies = {run: copy_of(run, game, overrules) for run in runs}
    return Field(
        terms=terms,
        game=game,
        suite=suite_name(first),
        suite_size=len(terms.puzzles) if first.covers_suite else first.manifest.suite_size,
        puzzles=with_best_references(game, copies.values()),
        rows=[_run_row(run, *copies[run]) for run in runs],
        carrying=_carrying([puzzle for run in runs for puzzle in run.stored_puzzles]),
    )


def _run_row(run: Run, game: Game, puzzles: Sequence[Puzzle]) -> Entry:
    manifest, reasons = run.manifest, why_unranked(run)
    marks = [*manifest.marks, *reasons]
    if attrs.evolve(manifest.limits, minutes=None) != Limits():
        marks.append("own limits")
    counts = {
        "errors": run.errors - run.faults,
        "rejected": sum(result.ending == "rejected" for result in run.results),
        "truncated replies": run.truncated_replies,
    }
    marks += [f"{name}: {count}" for name, count in counts.items() if count > 0]
    return Entry(
        agent=without_folders(manifest.label),
        source="run",
        rank=None if reasons else 0,
        marks=tuple(dict.fromkeys(marks)),
        estimates={},
        finish_with=finishing_command(run, game),
        run=run,
        results=confirmed_results(run, game, puzzles),
    )


def _with_points(field: Field, outside: Sequence[SuitePoints], published: Published | None) -> Field:
    """Add the rows of a file's points or, with `published`, of those."""
    rows: dict[str, Entry] = {}
    for each in outside:
        is_whole = len(each.puzzles) == len(field.puzzles)
        for agent, points in each.points.items():
            row = Entry(
                agent=agent, source="points", rank=0, estimates={}, results=results_of(points, field.puzzles)
            )
            rows.setdefault(agent, _as_published(row, published, is_whole) if published else row)
    puzzles = field.puzzles
    if field.carrying:  # Then the outside rows' copies of the puzzles may have better references.
        copies = [puzzles, *(each.puzzles for each in outside)]
        puzzles = with_best_references(field.game, [(field.game, copy) for copy in copies])
    return attrs.evolve(field, rows=[*field.rows, *rows.values()], puzzles=puzzles)


def _is_their_table(field: Field, published: Published) -> bool:
    """Rows with no points behind them compare only with runs of their whole suite."""
    runs = [row.run for row in field.rows if row.run and row.run.manifest.suite == published.suite]
    if not (published.rows and any(run.covers_suite for run in runs)):
        return False
    return Terms.of(field.game.configure(published.options), field.puzzles).covers(field.terms)


def _published_rows(published: Published) -> list[Entry]:
    rows = []
    for agent, values in published.rows.items():
        estimates = {name: Estimate(value) for name, value in values.items()}
        row = Entry(agent=agent, source="published", rank=0, estimates=estimates)
        if count := published.subsets.get(agent):
            row = attrs.evolve(row, rank=None, marks=(f"partial: {plural(count, 'puzzle')}",))
        rows.append(_as_published(row, published))
    return rows


def _as_published(row: Entry, published: Published, is_whole: bool = True) -> Entry:
    """A published cost is a mean over the whole suite, so a row that is scored on a part has none."""
    marks = (_OTHER_HARNESS, *row.marks, *published.why_unranked, published.notes.get(row.agent, ""))
    cost = published.costs.get(row.agent) if is_whole else None
    return attrs.evolve(row, source="published", marks=tuple(filter(None, marks)), episode_cost_usd=cost)


def ranked_points(rows: Sequence[Entry]) -> Iterator[tuple[str, str, Verdict]]:
    for row in rows:
        for result in row.results if row.rank is not None else ():
            yield from ((row.agent, result.puzzle, verdict) for verdict in result.verdicts)
