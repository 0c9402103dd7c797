"""The solutions in a user's files, folders and runs."""

import contextlib
import difflib
import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from wbench._contract.errors import IllegalSolution, UsageError, unknown
from wbench._contract.game import Game, load_suite
from wbench._contract.records import Puzzle
from wbench._contract.results import Result
from wbench._registry import configured_game, registry
from wbench._solutions.finder import Finder, SolutionText
from wbench._store.folder import SWEEP_FILE
from wbench._store.run import Run, load_runs

_log = logging.getLogger("wbench")


def read_solutions(
    *paths: str | Path,
    game: str | Game | None = None,
    suite: str | Path | None = None,
    puzzle: str | None = None,
    game_options: Mapping[str, Any] | None = None,
) -> Iterator[SolutionText]:
    """Find the solutions in files, folders and runs, each with its game and puzzle. Nothing is verified.

    The arguments are those of `verify`. A run's solutions come with the run's own puzzles and options.
    With no path, the player's own saves of the game are read.
    """
    options = game_options or {}
    paths = paths or tuple(_own_saves(game, options))
    for path in map(Path, paths):
        if not path.exists():
            raise UsageError(f"{path} does not exist.")
    runs = [path for path in map(Path, paths) if _holds_runs(path)]
    others = [path for path in map(Path, paths) if path not in runs]
    is_empty = True
    for run in load_runs(*runs):
        for solution in _in_run(run, game, puzzle, options):
            is_empty = False
            yield solution
    passed_over = 0
    for solutions in _in_files(others, _make_finder(game, suite, puzzle, options), puzzle) if others else ():
        passed_over += not solutions
        is_empty = is_empty and not solutions
        yield from solutions
    if is_empty:
        raise UsageError(f"No solution files in {', '.join(map(str, paths))}.")
    if passed_over:
        _log.warning("Files passed over as no solutions: %d.", passed_over)


def _own_saves(game: str | Game | None, game_options: Mapping[str, Any] | None) -> list[Path]:
    """The folders of the player's own saves, for a command that was given no path."""
    if game is None:
        raise UsageError("Give files, folders or runs, or --game to take your own saves of that game.")
    configured = configured_game(game, game_options)
    places = configured.save_folders()
    folders = list({folder.resolve(): folder for folder in places if folder.is_dir()}.values())
    if not folders:
        looked = f" in {' or '.join(map(str, places))}" if places else " on this machine"
        raise UsageError(f"No saves of {configured.name} were found{looked}. Give their path.")
    _log.info("Taking your saves from %s.", " and ".join(map(str, folders)))
    return folders


def solutions_for(game: Game, puzzle: Puzzle, path: Path) -> list[Any]:
    """The parsed solutions of one puzzle in a file. One that names no puzzle is taken to be for this one."""
    if not path.is_file():
        raise UsageError(f"There is no file {path}.")
    finder = Finder([game], lambda _: [puzzle], lambda _: game.known_puzzles(), assumed="without_clues")
    solutions, problems = [], []
    for found in finder.solutions(path, is_named=True):
        if found.problem or not (found.format and found.puzzle):
            problems.append(str(found.problem))
        elif found.puzzle.id != puzzle.id:
            problems.append(f"It is for the puzzle {found.puzzle.id}, and not for {puzzle.id}.")
        else:
            try:
                solutions.append(found.format.read(found.text, puzzle))
            except IllegalSolution as problem:
                problems.append(str(problem))
    if not solutions:
        raise UsageError(f"{path}: {problems[0]}")
    return solutions


def nearest(text: str, others: Sequence[str]) -> int:
    """The position of the solution that has most in common with this one, line by line."""
    matchers = [
        difflib.SequenceMatcher(None, text.splitlines(), other.splitlines(), False) for other in others
    ]
    return max(range(len(others)), key=lambda index: matchers[index].ratio())


def _holds_runs(path: Path) -> bool:
    return (path / "run.json").is_file() or (path / SWEEP_FILE).is_file()


def _in_run(
    run: Run, game: str | Game | None, puzzle_id: str | None, options: Mapping[str, Any]
) -> Iterator[SolutionText]:
    if game is not None and run.manifest.game != (game if isinstance(game, str) else game.name):
        return
    played = configured_game(game if isinstance(game, Game) else run.game, options)
    puzzles = {puzzle.id: puzzle for puzzle in run.puzzles}
    for result in run.results:
        for submission in result.submissions if puzzle_id in (None, result.puzzle) else ():
            path, text = run.path / "solutions" / submission.file, run.solution_text(submission)
            author = _author(run, result, submission.file)
            yield SolutionText(
                path,
                0,
                text,
                played,
                played.format,
                puzzles[result.puzzle],
                run_author=author,
                is_played=not run.manifest.is_search,
            )


def _author(run: Run, result: Result, file: str) -> str:
    """A search passes on the credit for its starts."""
    if not run.manifest.is_search:
        return run.manifest.label
    origins = (
        o for each in result.records.get("lineage", ()) if each["file"] == file for o in each["origins"]
    )
    return ", ".join(dict.fromkeys(origin["author"] for origin in origins if origin["author"]))


def _in_files(paths: Sequence[Path], finder: Finder, puzzle_id: str | None) -> Iterator[list[SolutionText]]:
    files: list[tuple[Path, bool]] = []
    for path in paths:
        files += [(file, False) for file in finder.files(path)] if path.is_dir() else [(path, True)]
    if finder.assumed == "always" and puzzle_id is None and [is_named for _, is_named in files] != [True]:
        # Among files that are named for their puzzles, as in a save folder, the rest are for other puzzles.
        is_save_folder = any(finder.is_named_for_a_puzzle(file) for file, _ in files)
        finder.assumed = "never" if is_save_folder else "without_clues"
    return (finder.solutions(*file) for file in files)


def _make_finder(
    game: str | Game | None, suite: str | Path | None, puzzle_id: str | None, options: Mapping[str, Any]
) -> Finder:
    """A finder that takes every file to be for the named puzzle, or for a suite's only one."""

    def known(game: Game) -> Sequence[Puzzle]:
        return game.known_puzzles()

    candidates, refusals = _candidates(game, suite, options)
    games = [each for each, _ in candidates]
    if suite is None and puzzle_id is None:
        return Finder(games, known, refusals=refusals)
    puzzles = {each.name: listed or each.known_puzzles() for each, listed in candidates}
    if puzzle_id is not None:
        ids = [puzzle.id for group in puzzles.values() for puzzle in group]
        if puzzle_id not in ids:
            reasons = filter(None, (each.why_missing(puzzle_id) for each in games))
            raise UsageError(next(reasons, None) or unknown("puzzle", puzzle_id, ids))
        puzzles = {name: [p for p in group if p.id == puzzle_id] for name, group in puzzles.items()}
        refusals += [
            _refusal(each, f"It has no puzzle {puzzle_id}.") for each in games if not puzzles[each.name]
        ]
        games = [each for each in games if puzzles[each.name]]
    is_single = all(len(puzzles[each.name]) == 1 for each in games)
    if puzzle_id is None and _may_hold_more(Path(suite or ""), games):
        is_single = False
    sources = [lambda each: puzzles[each.name], *([known] if puzzle_id is None else [])]
    return Finder(games, *sources, assumed="always" if is_single else "never", refusals=refusals)


def _may_hold_more(suite: Path, games: Sequence[Game]) -> bool:
    """Whether a suite is a folder of several puzzles' files, of which a game may have left some out."""
    files = set(suite.glob("[!.]*")) - set(Finder(games).files(suite)) if suite.is_dir() else ()
    return len(files) > 1


def _candidates(
    game: str | Game | None, suite: str | Path | None, options: Mapping[str, Any]
) -> tuple[list[tuple[Game, Sequence[Puzzle]]], list[tuple[Game, IllegalSolution]]]:
    """The named game, or else each that takes the options and the suite, with the suite's puzzles, if any.

    The others come with their reasons.
    """
    games = []
    causes: dict[str, str] = {}
    for each in [game] if game else registry().games():
        try:
            configured = configured_game(each, options)
            games.append((configured, () if suite is None else load_suite(configured, suite)))
        except UsageError as error:
            if game:
                raise
            causes[str(each)] = str(error)
    if not games:
        listed = (f"As {name}: {cause}" for name, cause in causes.items())
        raise UsageError(" ".join(["No game takes these options and this suite. Give --game.", *listed]))
    refusals = []
    for name, cause in causes.items():
        with contextlib.suppress(UsageError):
            refusals.append(_refusal(configured_game(name), cause))
    return games, refusals


def _refusal(game: Game, cause: str) -> tuple[Game, IllegalSolution]:
    message = f"Not checked: verify it in a call of its own. It is for {game.name}. {cause}"
    return game, IllegalSolution(message, "other_game")
