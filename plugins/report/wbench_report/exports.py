"""Episodes and Pareto points as CSV, and solutions as a ZIP."""

import csv
import io
import logging
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import attrs

from wbench import Game, IllegalSolution, Run, SolutionFormat, UsageError, registry, safe_name, unknown
from wbench_report.files import replacing
from wbench_report.study import Attempt, Study, studies

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def export_episodes(runs: Iterable[Run], out: str | Path) -> Path:
    """Write a CSV file with a row for each episode."""
    return _save(episodes_csv(studies(runs)), Path(out), ".csv")


def export_points(runs: Iterable[Run], out: str | Path) -> Path:
    """Write the frontiers of one game's runs as a CSV file that `wbench leaderboard --points` reads."""
    study, *others = found = studies(runs)
    if others:
        games = ", ".join(each.game.name for each in found)
        raise UsageError(f"A file of points holds one game, and the runs are of {games}. Give --game.")
    return _save(points_csv(study), Path(out), ".csv")


def export_solutions(
    runs: Iterable[Run], out: str | Path, *, format: str | None = None, frontier: bool = False
) -> Path:
    """Write a ZIP of the saved solutions, or of those on each episode's frontier, in a registered format."""
    return _save(solutions_zip(studies(runs), format, frontier), Path(out), ".zip")


def episodes_csv(found: Sequence[Study]) -> bytes:
    rows = [_episode_row(attempt) for study in found for attempt in study.attempts]
    return _csv(list(dict.fromkeys(column for row in rows for column in row)), rows)


def points_csv(study: Study) -> bytes:
    rows = [row for attempt in study.attempts for row in _point_rows(attempt)]
    columns = ["puzzle_id", "model", *(o.name for o in study.game.objectives), "new_frontier_point"]
    # The published files have no such column. Without it, a tainted point would be read back as new.
    if any(row["standing"] != "clean" for row in rows):
        columns.append("standing")
    return _csv(columns, rows)


def solutions_zip(found: Sequence[Study], format: str | None, frontier: bool) -> bytes:
    buffer = io.BytesIO()
    taken: set[str] = set()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for study in found:
            target = _format_named(study.game, format)
            for attempt in study.attempts:
                for path, content in _solution_files(attempt, target, frontier):
                    archive.writestr(_unused(path, taken), content)
    return buffer.getvalue()


def _episode_row(attempt: Attempt) -> dict[str, Any]:
    assert attempt.run is not None
    result, puzzle, manifest = attempt.result, attempt.puzzle, attempt.run.shared_manifest
    row: dict[str, Any] = {
        "game": manifest.game,
        "model": attempt.agent,
        "variant": manifest.variant,
        "marks": "; ".join(manifest.marks),
        "run": attempt.run.path.resolve().name,
        "episode": result.episode,
        "puzzle_id": puzzle.id,
        "puzzle_name": puzzle.name,
        "repeat": result.repeat,
        "ending": result.ending,
        "error": attempt.error,
        "seconds": result.seconds,
        "turns": result.turns,
        "calls": sum(result.calls.values()),
        "refused_calls": sum(result.refused_calls.values()),
        "resumes": result.resumes,
        "truncated_replies": result.truncated_replies,
        "answered_by": "; ".join(result.answered_by),
        **attrs.asdict(result.usage),
        "solutions": len(result.submissions),
        "reward": result.reward,
    }
    row |= {f"group_{name}": value for name, value in puzzle.groups.items()}
    return row | {f"metric_{name}" if name in row else name: value for name, value in attempt.metrics.items()}


def _point_rows(attempt: Attempt) -> Iterator[dict[str, Any]]:
    assert attempt.run is not None
    # Under one name, the repeats would be read back as a single attempt with the best of them all.
    repeat = f", repeat {attempt.result.repeat}" if attempt.run.manifest.repeats > 1 else ""
    for index in attempt.frontier:
        verdict = attempt.result.submissions[index].verdict
        yield {
            **{name: int(v) if float(v).is_integer() else v for name, v in (verdict.score or {}).items()},
            "puzzle_id": attempt.puzzle.id,
            "model": attempt.agent + repeat,
            "new_frontier_point": index in attempt.new,
            "standing": verdict.standing,
        }


def _csv(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_without_formula, columns))
    writer.writerows([_without_formula(row.get(column)) for column in columns] for row in rows)
    return text.getvalue().encode(errors="backslashreplace")


def _without_formula(cell: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(cell, str) and (
        cell.startswith(_FORMULA_STARTS) or cell.lstrip().startswith(_FORMULA_STARTS)
    ):
        return f"'{cell}"
    return cell


def _format_named(game: Game, name: str | None) -> SolutionFormat:
    formats = {format.name: format for format in registry().formats(game)}
    if name is not None and name not in formats:
        raise UsageError(unknown(f"{game.name} format", name, formats))
    return game.format if name is None else formats[name]


def _solution_files(
    attempt: Attempt, target: SolutionFormat, frontier: bool
) -> Iterator[tuple[PurePosixPath, bytes]]:
    game, puzzle, submissions = attempt.game, attempt.puzzle, attempt.result.submissions
    for submission in [submissions[index] for index in attempt.frontier] if frontier else submissions:
        path, text = PurePosixPath(submission.file), attempt.text(submission)
        if target is not game.format:
            try:
                text = target.write(game.format.read(text, puzzle), puzzle)
            except IllegalSolution as problem:
                logging.getLogger("wbench").warning(
                    "Left out %s of %s: %s", path, attempt.agent, attempt.shared(str(problem))
                )
                continue
            name = PurePosixPath(target.file_name(puzzle, submission.verdict).replace("/", "_"))
            path = path.with_name(safe_name(name.stem) + name.suffix)
        folder = PurePosixPath(safe_name(game.name), safe_name(attempt.agent))
        yield folder / path, target.to_bytes(attempt.shared(text))


def _unused(path: PurePosixPath, taken: set[str]) -> str:
    name, copy = str(path), 1
    while name.casefold() in taken:  # As Windows and macOS compare names.
        copy += 1
        name = str(path.with_stem(f"{path.stem}.{copy}"))
    taken.add(name.casefold())
    return name


def _save(content: bytes, out: Path, suffix: str) -> Path:
    with replacing(out, suffix) as draft:
        draft.write_bytes(content)
    return out
